#pragma once

#include "metadata/image.h"

namespace paceline {

ReplicaCondition condition_of(const PartitionRecord& record, NodeId replica);
void set_condition(PartitionRecord& record, NodeId replica, ReplicaCondition condition);

// Whether the replica could keep up. The leader and the controller must judge this alike, or the
// leader would propose for ever what the controller refuses.
bool may_join_isr(const Image& image, const PartitionRecord& record, NodeId replica);

}  // namespace paceline
