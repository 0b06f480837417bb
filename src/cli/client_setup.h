#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/endpoint.h"
#include "cli/bootstrap.h"
#include "client/broker_connection.h"

namespace paceline {

struct ClientSetup {
  std::vector<Endpoint> servers;
  ClientOptions options;
};

Result<ClientSetup> load_client_setup(const Bootstrap& bootstrap);

}  // namespace paceline
