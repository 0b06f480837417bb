#pragma once

#include <functional>
#include <map>

#include "sim/world/host.h"
#include "sim/world/network.h"
#include "sim/world/process.h"

namespace paceline::sim {

// Hosts, their network and their time, on one thread. The same seed and the same calls give the
// same history.
//
//   World world{seed};
//   Process process{world.host("a")};
//   Server server{process.add_loop(), world.host("a").disk()};
//   ASSERT_TRUE(world.run_until([&] { return server.is_ready(); }));
class World {
 public:
  explicit World(std::uint64_t seed = 1, const Timing& timing = {})
      : scheduler_(seed, timing), network_(scheduler_) {}

  // Made when it is first named.
  Host& host(const std::string& name);
  Network& network() { return network_; }
  Scheduler& scheduler() { return scheduler_; }
  Random& random() { return scheduler_.random(); }

  Instant now() const { return scheduler_.now(); }
  Duration elapsed() const { return now() - Scheduler::origin; }
  std::uint64_t trace() const { return scheduler_.trace(); }

  // Runs `action` outside every process, so it may kill one.
  void after(Duration delay, Task action);

  void run_for(Duration duration);

  // Asks after every event. False if the time ran out first.
  [[nodiscard]] bool run_until(const std::function<bool()>& condition, Duration limit = 60s);

 private:
  void plan_next_turns();

  Scheduler scheduler_;
  Network network_;
  std::map<std::string, Host> hosts_;
};

}  // namespace paceline::sim
