#include "sim/world/process.h"

#include "sim/world/network.h"

namespace paceline::sim {

Process::Process(Host& host) : host_(host) {
  INVARIANT(host.is_up(), "a process cannot start on {}, which has no power", host.name());
  host_.processes_.push_back(this);
}

Process::~Process() {
  // While all the loops still exist, since a task for one may own a timer of another.
  for (bool dropped = true; dropped;) {
    dropped = false;
    for (const auto& loop : loops_) dropped |= loop->drop_pending();
  }
  host_.network().close_sockets_of(*this);
  std::erase(host_.processes_, this);
}

Loop& Process::add_loop() { return *loops_.emplace_back(std::make_unique<SimLoop>(*this)); }

void Process::resume() {
  if (!host_.is_up() || !std::exchange(paused_, false)) return;
  for (const auto& loop : loops_) loop->resume();
}

void Process::plan_next_turns() {
  for (const auto& loop : loops_) loop->plan_next_turn();
}

}  // namespace paceline::sim
