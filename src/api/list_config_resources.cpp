#include "protocol/list_config_resources.h"

#include "api/handlers.h"
#include "base/ranges.h"

namespace paceline {

// Groups, loggers and client metrics have no settings here, so none of those is ever listed.
void handle(ApiContext& context, const ListConfigResourcesRequest& request,
            const Exchange& exchange) {
  using enum ResourceType;
  const std::vector<ResourceType> known{topic, broker, broker_logger, client_metrics, group};
  if (!without(request.types, known).empty())
    return exchange.reply(ListConfigResourcesResponse{.error = ErrorCode::unsupported_version});
  const auto is_wanted = [&](ResourceType type) {
    return exchange.version() >= 1 && (request.types.empty() || contains(request.types, type));
  };
  ListConfigResourcesResponse response;
  context.image().for_each_broker([&](const BrokerRecord& record) {
    if (is_wanted(broker) && record.state != BrokerState::fenced)
      response.resources.push_back({fmt::format("{}", record.description.id), broker});
  });
  if (is_wanted(topic))
    context.image().for_each_topic(
        [&](const Topic& each) { response.resources.push_back({each.name, topic}); });
  exchange.reply(response);
}

}  // namespace paceline
