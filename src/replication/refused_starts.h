#pragma once

#include <map>

#include "base/uuid.h"
#include "protocol/batch.h"

namespace paceline {

// Producers whose first batch for a partition was refused a moment ago. Their second may be right
// behind it, and must not be taken for that of a producer whom the partition has forgotten.
class RefusedStarts {
 public:
  static bool is_start(const BatchHeader& batch) {
    return batch.is_idempotent() && batch.base_sequence == 0;
  }

  void note_refused(PartitionId partition, const BatchHeader& start, Instant now);
  void note_accepted(PartitionId partition, const BatchHeader& start);

  bool holds_back(PartitionId partition, const BatchHeader& batch, Instant now) const;

 private:
  struct Start {
    ProducerEpoch epoch;
    Instant expires;
  };
  std::map<std::pair<ProducerId, PartitionId>, Start> starts_;
};

}  // namespace paceline
