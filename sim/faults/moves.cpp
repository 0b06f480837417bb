#include "sim/faults/moves.h"

#include "base/ranges.h"
#include "base/text.h"
#include "protocol/internal_topics.h"
#include "sim/run/choose.h"

namespace paceline::sim {

void Moves::reassign() {
  const Image& metadata = context_.cluster.metadata();
  Random& random = context_.random;
  std::vector<PartitionRecord> partitions;
  metadata.for_each_partition([&](const PartitionRecord& record) { partitions.push_back(record); });
  if (partitions.empty()) return;
  const PartitionRecord record = any_in(random, partitions);
  const std::string topic = metadata.find_topic(record.id.topic)->name;

  std::vector<NodeId> spare;
  metadata.for_each_broker(
      [&](const BrokerRecord& broker) { spare.push_back(broker.description.id); });
  const std::size_t fewest = has_one_victim(context_.stage.plan.hazard) ? 2 : 1;
  std::size_t factor = replication_factor_of(record);
  if (random.one_in(3) && !is_reserved_topic_name(topic))
    factor = random.between(fewest, spare.size());
  std::vector<NodeId> target;
  for (; target.size() < factor; spare = without(spare, target))
    target.push_back(any_in(random, spare));
  reassign(topic, record.id.index, target);

  // Most moves are over too soon for a cancellation to meet them by chance.
  if (random.one_in(4)) {
    return context_.when(
        [this, id = record.id] {
          const PartitionRecord* now = context_.cluster.metadata().find_partition(id);
          return now != nullptr && is_being_reassigned(*now);
        },
        [this] { cancel_all(); });
  }
  // A replica that goes and comes straight back may be seen as one that never left.
  if (!random.one_in(3)) return;
  context_.when(
      [this, id = record.id, target] {
        const PartitionRecord* now = context_.cluster.metadata().find_partition(id);
        return now != nullptr && now->replicas == target;
      },
      [this, topic, record] {
        reassign(topic, record.id.index, without(record.replicas, record.adding));
      });
}

void Moves::reassign(const std::string& topic, std::int32_t index,
                     const std::vector<NodeId>& target) {
  for (TopicWorkload& workload : context_.topics) {
    if (workload.plan().name == topic) workload.expect_move(index, target);
  }
  admin_.reassign(topic, index, target);
}

void Moves::cancel_all() {
  const Image& metadata = context_.cluster.metadata();
  metadata.for_each_partition([&](const PartitionRecord& record) {
    if (is_being_reassigned(record))
      admin_.reassign(metadata.find_topic(record.id.topic)->name, record.id.index, std::nullopt);
  });
}

void Moves::throttle() {
  admin_.set_throttle(
      one_of<std::optional<std::int64_t>>(context_.random, {2'000, 50'000, std::nullopt}));
}

}  // namespace paceline::sim
