#pragma once

#include "api/api_context.h"
#include "api/exchange.h"

namespace paceline {

struct ServedApi {
  const ApiInfo& info;

  // Decodes the body and starts the request. An error means that the connection must be closed.
  Result<> (*serve)(ApiContext& context, Reader& in, const Exchange& exchange);
  bool is_own = false;  // Not Kafka's, and so advertised only to Paceline's own client.
};

// What ApiVersions advertises and what is served are the same list.
const std::vector<ServedApi>& served_apis();
const ServedApi* find_served_api(std::int16_t key);

}  // namespace paceline
