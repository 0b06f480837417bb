#pragma once

#include <vector>

#include "base/callback.h"
#include "base/random.h"
#include "sim/world/timing.h"

namespace paceline::sim {

// Virtual time, the one queue of events, and the one source of chance. An event takes no time.
class Scheduler {
 public:
  // Not zero, so that a default Instant lies in the past, as it does on a real machine.
  static constexpr Instant origin{1h};

  Scheduler(std::uint64_t seed, const Timing& timing) : random_(seed), timing_(timing) {}

  Instant now() const { return now_; }
  Random& random() { return random_; }
  Timing& timing() { return timing_; }

  // Never zero, so that even an endless exchange of messages lets time pass.
  Duration draw_delay(Duration longest);

  // Events of the same instant run in the order in which they were scheduled.
  void at(Instant when, Task event);
  void after(Duration delay, Task event) { at(now_ + delay, std::move(event)); }

  // Runs the next event. If none is due by `limit`, moves the clock there and returns false.
  bool step(Instant limit);

  // A hash of all that has happened. Two runs that differ anywhere almost surely differ here.
  std::uint64_t trace() const { return trace_; }
  void add_to_trace(std::uint64_t value) { trace_ = Random{trace_ ^ value}.next(); }

 private:
  // Its task is kept apart, since moving tasks about would be most of the heap's work.
  struct Event {
    Instant when;
    std::uint64_t number;
    std::size_t slot;
  };
  struct RunsLater {
    bool operator()(const Event& a, const Event& b) const {
      return a.when != b.when ? a.when > b.when : a.number > b.number;
    }
  };

  Random random_;
  Timing timing_;
  Instant now_ = origin;
  std::uint64_t scheduled_ = 0;
  std::uint64_t trace_ = 0;
  std::vector<Event> heap_;
  std::vector<Task> slots_;
  std::vector<std::size_t> free_slots_;
};

}  // namespace paceline::sim
