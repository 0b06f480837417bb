#include "replication/epoch_history.h"

#include <algorithm>

namespace paceline {

std::optional<LeaderEpoch> EpochHistory::last_epoch() const {
  if (entries_.empty()) return std::nullopt;
  return entries_.back().epoch;
}

std::optional<LeaderEpoch> EpochHistory::epoch_at(Offset offset) const {
  const auto next = std::ranges::upper_bound(entries_, offset, {}, &EpochStart::start);
  if (next == entries_.begin()) return std::nullopt;
  return std::prev(next)->epoch;
}

std::optional<EpochEnd> EpochHistory::end_of(LeaderEpoch epoch, Offset log_end) const {
  const auto next = std::ranges::upper_bound(entries_, epoch, {}, &EpochStart::epoch);
  if (next == entries_.begin()) return std::nullopt;
  return EpochEnd{std::prev(next)->epoch, next == entries_.end() ? log_end : next->start};
}

EpochHistory EpochHistory::between(Offset start, Offset end) const {
  auto first = std::ranges::upper_bound(entries_, start, {}, &EpochStart::start);
  const auto last = std::ranges::lower_bound(first, entries_.end(), end, {}, &EpochStart::start);
  if (first != entries_.begin()) --first;
  return EpochHistory({first, last});
}

void EpochHistory::note_batch(LeaderEpoch epoch, Offset base_offset) {
  if (last_epoch() == epoch) return;
  INVARIANT(last_epoch() < epoch, "leader epoch {} at offset {} goes backwards", epoch,
            base_offset);
  entries_.push_back({epoch, base_offset});
}

void EpochHistory::truncate(Offset log_end) {
  while (!entries_.empty() && entries_.back().start >= log_end) entries_.pop_back();
}

void EpochHistory::forget_before(Offset log_start) {
  const auto next = std::ranges::lower_bound(entries_, log_start, {}, &EpochStart::start);
  if (next != entries_.begin()) entries_.erase(entries_.begin(), std::prev(next));
}

}  // namespace paceline
