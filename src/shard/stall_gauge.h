#pragma once

#include "shard/attentive_clock.h"

namespace paceline {

// Tells how long jobs of one kind have been awaited without any of them finishing. A disk that is
// merely busy keeps finishing some, and so does not count as stalled.
class StallGauge {
 public:
  explicit StallGauge(const AttentiveClock& clock) : clock_(clock) {}

  void begin() {
    if (waiting_++ == 0) since_ = clock_.now();
  }
  void end() {
    --waiting_;
    note_progress();
  }
  void note_progress() { since_ = clock_.now(); }

  Duration stalled_for() const { return waiting_ > 0 ? clock_.now() - since_ : Duration{}; }

 private:
  const AttentiveClock& clock_;
  std::size_t waiting_ = 0;
  Instant since_;
};

}  // namespace paceline
