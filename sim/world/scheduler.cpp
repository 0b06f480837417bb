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
  heap_.push_back({std::max(when, now_), scheduled_++, std::move(event)});
  std::ranges::push_heap(heap_, RunsLater{});
}

bool Scheduler::step(Instant limit) {
  if (heap_.empty() || heap_.front().when > limit) {
    now_ = std::max(now_, limit);
    return false;
  }
  std::ranges::pop_heap(heap_, RunsLater{});
  Event event = std::move(heap_.back());
  heap_.pop_back();
  now_ = event.when;
  add_to_trace(static_cast<std::uint64_t>(now_.time_since_epoch().count()) + (event.number << 32));
  event.run();
  return true;
}

}  // namespace paceline::sim
