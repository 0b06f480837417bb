#include "protocol/find_coordinator.h"

#include "api/after_failover.h"
#include "api/cluster_view.h"
#include "api/group_call.h"
#include "api/handlers.h"
#include "protocol/create_topics.h"
#include "protocol/internal_topics.h"

namespace paceline {
namespace {

// If time runs out, the client asks again.
constexpr Duration offsets_topic_creation_timeout = 4s;

Refusable<BrokerAddress> find_coordinator(const ApiContext& context, CoordinatorType type,
                                          const std::string& key, const std::string& listener) {
  if (type != CoordinatorType::group)
    return refuse(ErrorCode::invalid_request, "Transactions and share groups are not supported.");
  const Image& image = context.image();
  const auto target = route_of_group(context, key);
  const auto leader = target ? image.find_partition(target->partition)->leader : std::nullopt;
  const auto address = leader ? address_of(*image.find_broker(*leader), listener) : std::nullopt;
  if (address) return *address;
  return refuse(ErrorCode::coordinator_not_available, "The group's partition of {} has no leader.",
                offsets_topic);
}

FindCoordinatorResponse locate_coordinators(const ApiContext& context,
                                            const FindCoordinatorRequest& request,
                                            const std::string& listener) {
  FindCoordinatorResponse response;
  const auto fill = [&](auto& entry, const std::string& key) {
    const auto found = find_coordinator(context, request.type, key, listener);
    if (!found) return set_refusal(entry, found.error());
    entry.node = found->id;
    entry.host = found->host;
    entry.port = found->port;
  };
  fill(response, request.key);
  for (const std::string& key : request.keys)
    fill(response.coordinators.emplace_back(FindCoordinatorResponse::Coordinator{key}), key);
  return response;
}

}  // namespace

void handle(ApiContext& context, const FindCoordinatorRequest& request, const Exchange& exchange) {
  Task reply = [&context, request, exchange] {
    exchange.reply(locate_coordinators(context, request, exchange.listener()));
  };
  if (request.type != CoordinatorType::group ||
      context.image().find_topic(offsets_topic) != nullptr || !context.shard().has_controller())
    return exchange.hold(std::make_shared<AfterFailover>(context, std::move(reply)));
  context.controller.call(context.loop(),
                          CreateTopicsRequest{.topics = {{std::string{offsets_topic}}}},
                          offsets_topic_creation_timeout,
                          [reply = std::move(reply)](const auto& /*created*/) mutable { reply(); });
}

}  // namespace paceline
