#include "api/api_versions.h"
#include "api/dispatch.h"
#include "api/handlers.h"
#include "base/text.h"
#include "protocol/produce.h"

namespace paceline {
namespace {

bool is_software_label(std::string_view text) {
  return !text.empty() && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
         std::ranges::all_of(text,
                             [](char c) { return is_alphanumeric(c) || c == '.' || c == '-'; });
}

ApiVersionsResponse own_versions_only() {
  const ApiInfo& api = ApiVersionsRequest::api;
  return {.error = ErrorCode::unsupported_version,
          .apis = {{api.key, api.min_version, api.max_version}}};
}

ErrorCode check(const ApiContext& context, const ApiVersionsRequest& request,
                std::int16_t version) {
  if (version >= 3 &&
      !(is_software_label(request.software_name) && is_software_label(request.software_version))) {
    return ErrorCode::invalid_request;
  }
  if (request.cluster_id.has_value() != request.node.has_value()) return ErrorCode::invalid_request;
  // The client's metadata is so old that this address now belongs to someone else.
  if (request.cluster_id && !context.image().cluster().id.empty() &&
      (request.cluster_id != context.image().cluster().id || request.node != context.settings.id)) {
    return ErrorCode::rebootstrap_required;
  }
  return ErrorCode::none;
}

}  // namespace

ApiVersionsResponse list_versions(const ApiContext& context, const ApiVersionsRequest& request,
                                  std::int16_t version) {
  if (version > ApiVersionsRequest::api.max_version) return own_versions_only();
  ApiVersionsResponse response{.error = check(context, request, version)};
  if (response.error == ErrorCode::none) {
    for (const ServedApi& api : served_apis()) {
      if (api.is_own && request.software_name != "paceline") continue;
      // librdkafka turns compression off unless it sees Produce 0. Kafka lists it and refuses it
      // too.
      const bool is_produce = api.info.key == ProduceRequest::api.key;
      response.apis.push_back({api.info.key, is_produce ? std::int16_t{0} : api.info.min_version,
                               api.info.max_version});
    }
    constexpr std::string_view feature = "transaction.version";
    const auto level = static_cast<std::int16_t>(context.settings.layers().number(feature));
    // Version 3 cannot say that a feature may be off.
    response.supported_features.push_back(
        {std::string{feature}, static_cast<std::int16_t>(version < 4 ? 1 : 0), 2});
    response.finalized_features_epoch = raw(context.image().index());
    if (level > 0) response.finalized_features.push_back({std::string{feature}, level, level});
  }
  return response;
}

void handle(ApiContext& context, const ApiVersionsRequest& request, const Exchange& exchange) {
  exchange.reply(list_versions(context, request, exchange.version()));
}

void reject_api_versions(const Exchange& exchange) { exchange.reply_as(0, own_versions_only()); }

}  // namespace paceline
