#pragma once

#include "replication/log_state.h"

namespace paceline {

struct EpochEnd {
  LeaderEpoch epoch;
  Offset end;

  friend bool operator==(const EpochEnd&, const EpochEnd&) = default;
};

// Which leader epoch wrote each stretch of a log. An epoch that wrote nothing has no entry.
class EpochHistory {
 public:
  EpochHistory() = default;
  explicit EpochHistory(std::vector<EpochStart> entries) : entries_(std::move(entries)) {}

  const std::vector<EpochStart>& entries() const { return entries_; }
  std::optional<LeaderEpoch> last_epoch() const;
  std::optional<LeaderEpoch> epoch_at(Offset offset) const;

  // The greatest epoch here that is not above `epoch`, and where it ends.
  std::optional<EpochEnd> end_of(LeaderEpoch epoch, Offset log_end) const;

  // The part that speaks of those offsets.
  EpochHistory between(Offset start, Offset end) const;

  void note_batch(LeaderEpoch epoch, Offset base_offset);
  void truncate(Offset log_end);

  // Keeps the epoch of the record just before `log_start`, so that a log which retention has
  // emptied can still be compared with its leader's.
  void forget_before(Offset log_start);

 private:
  std::vector<EpochStart> entries_;  // Both fields rise strictly.
};

}  // namespace paceline
