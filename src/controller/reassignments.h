#pragma once

#include "controller/draft.h"
#include "protocol/alter_partition_reassignments.h"

namespace paceline {

AlterPartitionReassignmentsResponse decide(Draft& draft,
                                           const AlterPartitionReassignmentsRequest& request);

Refusable<> check_cancellation(const PartitionRecord& record);

// Gives the partitions of __consumer_offsets more replicas, if they have too few and there are
// brokers to take them.
void grow_internal_topics(Draft& draft);

}  // namespace paceline
