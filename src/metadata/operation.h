#pragma once

#include <algorithm>
#include <span>

#include "base/ranges.h"
#include "metadata/image.h"

namespace paceline {

// Null unless one is running.
inline const OperationRecord* running_operation(const Image& image) {
  const auto& operation = image.cluster().operation;
  return operation && operation->state == OperationState::running ? &*operation : nullptr;
}

// Not if somebody has cancelled it, or has sent the partition elsewhere.
inline bool is_under_way(const Image& image, const PlannedMove& move) {
  const PartitionRecord* record = image.find_partition(move.partition);
  return record != nullptr && is_being_reassigned(*record) &&
         without(record->replicas, record->removing) == move.to;
}

inline std::vector<const PlannedMove*> moves_under_way(const Image& image,
                                                       const OperationRecord& operation) {
  std::vector<const PlannedMove*> moves;
  for (std::int32_t index = operation.settled; index < operation.begun; ++index) {
    const PlannedMove& move = image.planned_moves()[static_cast<std::size_t>(index)];
    if (is_under_way(image, move)) moves.push_back(&move);
  }
  return moves;
}

}  // namespace paceline
