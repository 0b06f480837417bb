#pragma once

#include <optional>

#include "io/connector.h"
#include "transport/tls_context.h"

namespace paceline {

// Connects with TLS if there is a context, and then logs in as Kafka's clients do if there is a
// login.
Connector secure_connector(std::shared_ptr<const TlsContext> tls, std::optional<Login> login);

}  // namespace paceline
