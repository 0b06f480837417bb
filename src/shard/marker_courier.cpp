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
        for (const auto& [id, partition] : std::exchange(failed_, {})) send(id, partition);
      }) {}

void MarkerCourier::deliver(TransactionTable::Decision decision) {
  const std::string id = decision.id;
  const std::set<PartitionId> partitions = decision.partitions;
  if (partitions.empty()) return on_written_(id);
  unfinished_.emplace(id, std::move(decision));
  for (const PartitionId partition : partitions) send(id, partition);
}

void MarkerCourier::forget_all() {
  unfinished_.clear();
  failed_.clear();
  lifetime_.renew();
}

void MarkerCourier::send(const std::string& id, PartitionId partition) {
  constexpr Duration rest_before_retry = 50ms;
  const PartitionRecord* record = context_.image.find_partition(partition);
  if (record == nullptr) return note_written(id, partition);  // Its topic has been deleted.
  const TransactionTable::Decision& decision = unfinished_.at(id);
  links_.call(partition,
              MarkerRequest{.partition = partition,
                            .leader_epoch = record->leader_epoch,
                            .producer = decision.producer.id,
                            .epoch = decision.producer.epoch,
                            .commits = decision.ending == Ending::commit,
                            .coordinator = coordinator_,
                            .coordinator_epoch = coordinator_epoch_},
              lifetime_.guard([this, id, partition, rest_before_retry](ErrorCode error) {
                if (error == ErrorCode::none) return note_written(id, partition);
                failed_.emplace_back(id, partition);
                retry_.arm_within(rest_before_retry);
              }));
}

void MarkerCourier::note_written(const std::string& id, PartitionId partition) {
  std::set<PartitionId>& left = unfinished_.at(id).partitions;
  left.erase(partition);
  if (!left.empty()) return;
  unfinished_.erase(id);
  on_written_(id);
}

}  // namespace paceline
