#include "api/dispatch.h"

#include "api/audit.h"
#include "api/handlers.h"
#include "api/screening.h"
#include "inspection/own_requests.h"
#include "protocol/served_requests.h"

namespace paceline {
namespace {

template <typename Request>
void handle_securely(ApiContext& context, Request& request, Exchange exchange) {
  if (context.security.authorizer().is_on) {
    auto verdict =
        screen(Guard(context, exchange.identity(), Request::api.name), request, exchange.version());
    if (verdict.refusal) return exchange.reply(*verdict.refusal);
    if (verdict.amend) exchange.amend_reply(std::move(verdict.amend));
  }
  if (const auto change = change_asked_by(request))
    context.logger.info("{} asks for {}: {}", exchange.identity().describe(), Request::api.name,
                        *change);
  handle(context, std::as_const(request), exchange);
}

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
  auto request = decode<Request>(in);
  if (!request)
    return failure("malformed {} version {}: {}", api.name, version, request.error().message);
  context.is_secured ? handle_securely(context, *request, exchange)
                     : handle(context, *request, exchange);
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
