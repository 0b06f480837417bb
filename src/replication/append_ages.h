#pragma once

#include <optional>
#include <vector>

#include "base/time.h"
#include "base/types.h"

namespace paceline {

// Remembers roughly when each offset was appended, so that a follower's lag can start at the first
// append that it lacks. However large a burst is, it is young, and evicts nobody.
class AppendAges {
 public:
  explicit AppendAges(Duration lag_limit) : lag_limit_(lag_limit) {}

  void note_append(Offset log_end, Instant now);

  // Everything below this was appended more than the lag limit ago.
  Offset overdue_end(Instant now);
  // About when the record at that offset was appended, unless it is overdue.
  std::optional<Instant> time_of(Offset offset) const;

 private:
  // Appends close in time share a span and the time of its last one, so lag is never overstated.
  struct Span {
    Offset end;
    Instant first;
    Instant last;
  };
  static constexpr int spans_per_lag_limit = 16;

  Duration lag_limit_;
  std::vector<Span> spans_;
  Offset overdue_end_{};
};

}  // namespace paceline
