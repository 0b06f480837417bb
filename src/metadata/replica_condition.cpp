#include "metadata/replica_condition.h"

#include "base/ranges.h"

namespace paceline {

ReplicaCondition condition_of(const PartitionRecord& record, NodeId replica) {
  if (contains(record.offline, replica)) return ReplicaCondition::offline;
  if (contains(record.full, replica)) return ReplicaCondition::full;
  return contains(record.damaged, replica) ? ReplicaCondition::damaged : ReplicaCondition::sound;
}

void set_condition(PartitionRecord& record, NodeId replica, ReplicaCondition condition) {
  const auto list_if = [&](std::vector<NodeId>& list, ReplicaCondition listed) {
    list = condition == listed ? united(list, {replica}) : without(list, {replica});
  };
  list_if(record.damaged, ReplicaCondition::damaged);
  list_if(record.full, ReplicaCondition::full);
  list_if(record.offline, ReplicaCondition::offline);
}

bool may_join_isr(const Image& image, const PartitionRecord& record, NodeId replica) {
  return image.is_active(replica) && image.find_broker(replica)->health != BrokerHealth::stalled &&
         condition_of(record, replica) <= ReplicaCondition::damaged;
}

}  // namespace paceline
