#include "protocol/find_coordinator.h"

#include "api/after_failover.h"
#include "api/cluster_view.h"
#include "api/group_call.h"
#include "api/handlers.h"
#include "api/internal_topic.h"
#include "api/transaction_call.h"
#include "protocol/internal_topics.h"

namespace paceline {
namespace {

Refusable<BrokerAddress> find_coordinator(const ApiContext& context, CoordinatorType type,
                                          const std::string& key, const std::string& listener) {
  const bool is_group = type == CoordinatorType::group;
  if (!is_group && type != CoordinatorType::transaction)
    return refuse(ErrorCode::invalid_request, "Share groups are not supported.");
  if (!is_group && key.empty())
    return refuse(ErrorCode::invalid_request, "The transactional id is empty.");
  const Image& image = context.image();
  const auto target = is_group ? route_of_group(context, key) : route_of_transaction(context, key);
  if (const Result<> ready = is_group || target ? Result<>{} : check_ready_for_transactions(image);
      !ready)
    return refuse(ErrorCode::invalid_request, "{}", ready.error().message);
  const auto leader = target ? image.find_partition(target->partition)->leader : std::nullopt;
  const auto address = leader ? address_of(*image.find_broker(*leader), listener) : std::nullopt;
  if (address) return *address;
  return refuse(ErrorCode::coordinator_not_available, "The {}'s partition of {} has no leader.",
                is_group ? "group" : "transaction", is_group ? offsets_topic : transactions_topic);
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
  const Image& image = context.image();
  if (request.type == CoordinatorType::group && image.find_topic(offsets_topic) == nullptr)
    return create_internal_topic(context, offsets_topic, std::move(reply));
  // Its creation cannot be undone, so a request that names no id does not bring it about.
  const bool names_id =
      !request.key.empty() || !std::ranges::all_of(request.keys, &std::string::empty);
  if (request.type == CoordinatorType::transaction && names_id &&
      find_transactions_topic(image) == nullptr && check_ready_for_transactions(image))
    return create_internal_topic(context, transactions_topic, std::move(reply));
  exchange.hold(std::make_shared<AfterFailover>(context, std::move(reply)));
}

}  // namespace paceline
