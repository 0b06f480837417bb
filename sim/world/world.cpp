#include "sim/world/world.h"

namespace paceline::sim {

Host& World::host(const std::string& name) {
  return hosts_.try_emplace(name, name, scheduler_, network_).first->second;
}

void World::after(Duration delay, Task action) {
  scheduler_.after(delay, [this, action = std::move(action)]() mutable {
    action();
    plan_next_turns();
  });
}

void World::run_for(Duration duration) {
  plan_next_turns();
  for (const Instant end = now() + duration; scheduler_.step(end);) {
  }
}

bool World::run_until(const std::function<bool()>& condition, Duration limit) {
  plan_next_turns();
  for (const Instant end = now() + limit; !condition();) {
    if (!scheduler_.step(end)) return condition();
  }
  return true;
}

void World::plan_next_turns() {
  for (auto& [name, host] : hosts_) {
    for (Process* process : host.processes()) process->plan_next_turns();
  }
}

}  // namespace paceline::sim
