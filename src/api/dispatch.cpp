#include "api/dispatch.h"

#include "api/handlers.h"
#include "inspection/own_requests.h"
#include "protocol/served_requests.h"

namespace paceline {
namespace {

template <typename Request>
Result<> serve(ApiContext& context, Reader& in, const Exchange& exchange) {
  const ApiInfo& api = Request::api;
  const std::int16_t version = exchange.version();
  if (version < api.min_version || version > api.max_version) {
    if (!std::same_as<Request, ApiVersionsRequest>)
      return failure("{} version {} is not supported", api.name, version);
    reject_api_versions(exchange);
    return {};
  }
  enter_request_body(in, api, version);
  const auto request = decode<Request>(in);
  if (!request)
    return failure("malformed {} version {}: {}", api.name, version, request.error().message);
  handle(context, *request, exchange);
  return {};
}

}  // namespace

const std::vector<ServedApi>& served_apis() {
  static const std::vector<ServedApi> apis = [] {
    std::vector<ServedApi> all;
    for_each_served_request(
        [&]<typename Request>() { all.push_back({Request::api, serve<Request>}); });
    for_each_own_request(
        [&]<typename Request>() { all.push_back({Request::api, serve<Request>, true}); });
    return all;
  }();
  return apis;
}

const ServedApi* find_served_api(std::int16_t key) {
  for (const ServedApi& api : served_apis()) {
    if (api.info.key == key) return &api;
  }
  return nullptr;
}

}  // namespace paceline
