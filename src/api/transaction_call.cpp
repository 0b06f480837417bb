#include "api/transaction_call.h"

#include "protocol/internal_topics.h"

namespace paceline {

std::optional<Route> route_of_transaction(const ApiContext& context, std::string_view id) {
  const Topic* topic = find_transactions_topic(context.image());
  if (topic == nullptr || id.empty()) return std::nullopt;
  return *route(context, topic, internal_partition_of(id, topic->partition_count));
}

void add_to_transaction(ApiContext& context, const std::string& id, ProducerIdentity producer,
                        std::vector<PartitionId> partitions, std::int16_t version,
                        Callback<ErrorCode> done) {
  ask_transaction<void>(
      context, id,
      [id, producer, partitions = std::move(partitions)](TransactionTable& table,
                                                         Answer<void> answer) mutable {
        table.add(id, producer, std::move(partitions), std::move(answer));
      },
      [&context, version, done = std::move(done)](const Refusable<>& added) mutable {
        done(added ? ErrorCode::none : error_for_producer(context, added.error(), version >= 2));
      });
}

ErrorCode error_for_producer(ApiContext& context, const Refusal& reason,
                             bool knows_producer_fenced) {
  if (!reason.message.empty())
    context.client_log.warn(context.loop().now(), "refusing a transactional producer: {}",
                            reason.message);
  return reason.code == ErrorCode::producer_fenced && !knows_producer_fenced
             ? ErrorCode::invalid_producer_epoch
             : reason.code;
}

}  // namespace paceline
