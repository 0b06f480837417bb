#pragma once

#include "io/loop.h"

namespace paceline {

// A clock that stands still while its loop does, as when it is stuck in a system call or the
// process is frozen. Others are judged by this, since time in which we did not listen is not their
// fault.
class AttentiveClock {
 public:
  AttentiveClock(const Loop& loop, Duration pulse_interval)
      : loop_(loop),
        longest_gap_(pulse_interval + (pulse_interval / 2)),
        last_pulse_(loop.now()),
        at_last_pulse_(loop.now()) {}

  Instant now() const { return at_last_pulse_ + std::min(loop_.now() - last_pulse_, longest_gap_); }

  void pulse() {
    at_last_pulse_ = now();
    last_pulse_ = loop_.now();
  }

 private:
  const Loop& loop_;
  Duration longest_gap_;
  Instant last_pulse_;
  Instant at_last_pulse_;
};

}  // namespace paceline
