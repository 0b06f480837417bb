#include "replication/append_ages.h"

namespace paceline {

void AppendAges::note_append(Offset log_end, Instant now) {
  if (!spans_.empty() && now - spans_.back().first < lag_limit_ / spans_per_lag_limit) {
    spans_.back().end = log_end;
    spans_.back().last = now;
    return;
  }
  overdue_end(now);
  spans_.push_back({log_end, now, now});
}

Offset AppendAges::overdue_end(Instant now) {
  while (!spans_.empty() && now - spans_.front().last > lag_limit_) {
    overdue_end_ = spans_.front().end;
    spans_.erase(spans_.begin());
  }
  return overdue_end_;
}

}  // namespace paceline
