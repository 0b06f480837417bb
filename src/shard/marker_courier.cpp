#include "shard/marker_courier.h"

namespace paceline {

MarkerCourier::MarkerCourier(ShardContext& context, TransactionLinks& links,
                             const Replica& coordinator, Callback<const std::string&> on_written)
    : context_(context),
      links_(links),
      coordinator_(coordinator.id().index),
      coordinator_epoch_(coordinator.leader_epoch()),
      on_written_(std::move(on_written)),
      retry_(context.loop, [this] {
        for (const auto& [delivery, partition] : std::exchange(failed_, {}))
          send(delivery, partition);
      }) {}

void MarkerCourier::deliver(TransactionTable::Decision decision) {
  const std::set<PartitionId> partitions = decision.partitions;
  if (partitions.empty()) return on_written_(decision.id);
  const auto delivery = std::make_shared<TransactionTable::Decision>(std::move(decision));
  for (const PartitionId partition : partitions) send(delivery, partition);
}

void MarkerCourier::forget_all() {
  failed_.clear();
  lifetime_.renew();
}

void MarkerCourier::send(const Delivery& delivery, PartitionId partition) {
  constexpr Duration rest_before_retry = 50ms;
  const PartitionRecord* record = context_.image.find_partition(partition);
  if (record == nullptr) return note_written(delivery, partition);  // Its topic has been deleted.
  const TransactionTable::Decision& decision = *delivery;
  links_.call(partition,
              MarkerRequest{.partition = partition,
                            .leader_epoch = record->leader_epoch,
                            .producer = decision.producer.id,
                            .epoch = decision.producer.epoch,
                            .commits = decision.ending == Ending::commit,
                            .coordinator = coordinator_,
                            .coordinator_epoch = coordinator_epoch_},
              lifetime_.guard([this, delivery, partition, rest_before_retry](ErrorCode error) {
                if (error == ErrorCode::none) return note_written(delivery, partition);
                failed_.emplace_back(delivery, partition);
                retry_.arm_within(rest_before_retry);
              }));
}

void MarkerCourier::note_written(const Delivery& delivery, PartitionId partition) {
  delivery->partitions.erase(partition);
  if (delivery->partitions.empty()) on_written_(delivery->id);
}

}  // namespace paceline
