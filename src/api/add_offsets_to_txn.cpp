#include "protocol/add_offsets_to_txn.h"
#include "api/group_call.h"
#include "api/handlers.h"
#include "api/internal_topic.h"
#include "api/transaction_call.h"
#include "protocol/internal_topics.h"

namespace paceline {

void handle(ApiContext& context, const AddOffsetsToTxnRequest& request, const Exchange& exchange) {
  Task add = [&context, request, exchange] {
    const auto reply = [exchange](ErrorCode error) {
      // The coordinator's shard has yet to hear of the topic.
      if (error == ErrorCode::unknown_topic_or_partition)
        error = ErrorCode::coordinator_not_available;
      exchange.reply(AddOffsetsToTxnResponse{.error = error});
    };
    const auto target = route_of_group(context, request.group);
    if (!target) return reply(ErrorCode::coordinator_not_available);
    add_to_transaction(context, request.transactional_id, {request.producer, request.epoch},
                       {target->partition}, exchange.version(), reply);
  };
  // A producer looks for the group's coordinator only afterwards.
  if (context.image().find_topic(offsets_topic) != nullptr) return add();
  create_internal_topic(context, offsets_topic, std::move(add));
}

}  // namespace paceline
