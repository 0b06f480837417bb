#pragma once

#include <map>

#include "metadata/image.h"
#include "protocol/error_code.h"

// Plans which replicas to move. Only active brokers that are not drained gain any, and no partition
// ends up in fewer racks than it could have.

namespace paceline {

using PartitionSizes =
    std::map<PartitionId, std::int64_t>;  // In bytes. One that is absent is empty.

struct RebalanceScope {
  std::optional<Uuid> topic;  // Only its partitions move.
  std::size_t least_replication_factor = 0;
};

// Evens out the brokers' bytes, replicas and preferred leaders.
Refusable<std::vector<PlannedMove>> plan_rebalance(const Image& image, const PartitionSizes& sizes,
                                                   const RebalanceScope& scope = {});

// Moves the replicas of one broker, and no others.
Refusable<std::vector<PlannedMove>> plan_decommission(const Image& image,
                                                      const PartitionSizes& sizes, NodeId broker);

}  // namespace paceline
