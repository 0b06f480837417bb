#pragma once

#include <map>

#include "shard/replica.h"

namespace paceline {

// Ordered, because the order of visits must not vary between runs of the simulator.
using ReplicaTable = std::map<PartitionId, std::unique_ptr<Replica>>;

inline Replica* find_replica(const ReplicaTable& replicas, PartitionId id) {
  const auto found = replicas.find(id);
  return found == replicas.end() ? nullptr : found->second.get();
}

}  // namespace paceline
