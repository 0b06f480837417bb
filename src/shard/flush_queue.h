#pragma once

#include <array>
#include <deque>

#include "base/callback.h"

namespace paceline {

// Takes turns at the pool, so that flushes never occupy all of it, and one that an acknowledgement
// waits for goes before background work. Each replica has at most one entry in each lane.
class FlushQueue {
 public:
  enum class Lane : std::uint8_t {
    awaited,
    background,
    overdue,  // Retention waits for it. One at a time would not keep up with a saturated disk.
    names,    // Syncing directories and freeing files, which must not wait behind gigabytes of
              // records.
  };
  static constexpr std::size_t lane_count = 4;

  // Starts a job and returns true, or returns false if there is nothing to do any more.
  using Start = std::move_only_function<bool(Task finished)>;

  void request(Lane lane, Start start);

 private:
  struct Queue {
    std::size_t most_running;
    std::size_t running = 0;
    std::deque<Start> waiting;
  };
  void advance(Queue& queue);

  std::array<Queue, lane_count> lanes_{
      {{.most_running = 8}, {.most_running = 1}, {.most_running = 4}, {.most_running = 8}}};
};

}  // namespace paceline
