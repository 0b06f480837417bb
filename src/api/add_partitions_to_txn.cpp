#include "protocol/add_partitions_to_txn.h"
#include "api/handlers.h"
#include "api/transaction_call.h"

namespace paceline {

// All of them are added, or none.
void handle(ApiContext& context, const AddPartitionsToTxnRequest& request,
            const Exchange& exchange) {
  AddPartitionsToTxnResponse response;
  std::vector<PartitionId> partitions;
  bool is_refused = false;
  for (const auto& wanted : request.topics) {
    const Topic* topic = context.image().find_topic(wanted.name);
    response.topics.push_back({wanted.name});
    for (const std::int32_t index : wanted.partitions) {
      const auto target = topic != nullptr && is_internal(context.image(), *topic)
                              ? std::unexpected(ErrorCode::topic_authorization_failed)
                              : route(context, topic, index);
      response.topics.back().partitions.push_back(
          {index, target ? ErrorCode::none : target.error()});
      is_refused |= !target;
      if (target) partitions.push_back(target->partition);
    }
  }
  auto reply = [exchange, response = std::move(response)](ErrorCode error) mutable {
    for (auto& topic : response.topics) {
      for (auto& partition : topic.partitions) {
        if (partition.error == ErrorCode::none) partition.error = error;
      }
    }
    exchange.reply(response);
  };
  if (is_refused || partitions.empty()) return reply(ErrorCode::operation_not_attempted);
  add_to_transaction(context, request.transactional_id, {request.producer, request.epoch},
                     std::move(partitions), exchange.version(), std::move(reply));
}

}  // namespace paceline
