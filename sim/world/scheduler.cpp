#include "sim/world/scheduler.h"

#include <algorithm>

namespace paceline::sim {

Duration Scheduler::draw_delay(Duration longest) {
  if (timing_.hiccup_odds > 0 && random_.one_in(timing_.hiccup_odds)) {
    longest *= timing_.hiccup_factor;
  }
  return random_.duration(1us, std::max(longest, 1us));
}

void Scheduler::at(Instant when, Task event) {
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const std::size_t slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[slot] = std::move(event);
  heap_.push_back({std::max(when, now_), scheduled_++, slot});
  std::ranges::push_heap(heap_, RunsLater{});
}

bool Scheduler::step(Instant limit) {
  if (heap_.empty() || heap_.front().when > limit) {
    now_ = std::max(now_, limit);
    return false;
  }
  std::ranges::pop_heap(heap_, RunsLater{});
  const Event event = heap_.back();
  heap_.pop_back();
  Task run = std::move(slots_[event.slot]);
  free_slots_.push_back(event.slot);
  now_ = event.when;
  add_to_trace(static_cast<std::uint64_t>(now_.time_since_epoch().count()) + (event.number << 32));
  run();
  return true;
}

}  // namespace paceline::sim
