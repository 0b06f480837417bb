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

std::optional<Instant> AppendAges::time_of(Offset offset) const {
  Offset start = overdue_end_;
  for (const Span& span : spans_) {
    if (start <= offset && offset < span.end) {
      const double share =
          static_cast<double>(offset - start) / static_cast<double>(span.end - start);
      return span.first + std::chrono::floor<Duration>((span.last - span.first) * share);
    }
    start = span.end;
  }
  return std::nullopt;
}

}  // namespace paceline
