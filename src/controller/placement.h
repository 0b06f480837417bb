#pragma once

#include "metadata/image.h"

namespace paceline {

using Placement = std::vector<std::vector<NodeId>>;  // The replicas of each partition.

// Leaders go round the active brokers, carrying on from where the last topic left off. Each
// partition spans as many racks as it can, and a broker's partitions fail over to different
// brokers.
Refusable<Placement> place_replicas(const Image& image, std::size_t partition_count,
                                    std::size_t replication_factor);

// For replicas that a user chose.
Refusable<> check_replicas(const Image& image, const std::vector<NodeId>& replicas);
Refusable<> check_placement(const Image& image, const Placement& placement,
                            std::size_t replication_factor);

}  // namespace paceline
