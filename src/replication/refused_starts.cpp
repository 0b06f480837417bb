#include "replication/refused_starts.h"

#include "base/ranges.h"

namespace paceline {
namespace {

// Only batches that were in flight together matter, and a new refusal starts this again.
constexpr Duration refusal_memory = 30s;
constexpr std::size_t most_refused_starts = 8192;

}  // namespace

void RefusedStarts::note_refused(PartitionId partition, const BatchHeader& start, Instant now) {
  // Ids are handed out in rising order, so the first is about the oldest.
  if (starts_.size() >= most_refused_starts) starts_.erase(starts_.begin());
  starts_.insert_or_assign({start.producer, partition},
                           Start{start.producer_epoch, now + refusal_memory});
}

void RefusedStarts::note_accepted(PartitionId partition, const BatchHeader& start) {
  starts_.erase({start.producer, partition});
}

bool RefusedStarts::holds_back(PartitionId partition, const BatchHeader& batch, Instant now) const {
  const Start* start = find_in(starts_, std::pair{batch.producer, partition});
  return start != nullptr && start->epoch == batch.producer_epoch && now < start->expires;
}

}  // namespace paceline
