#pragma once

#include "sim/run/topic_workload.h"

namespace paceline::sim {

// Draws faults from the plan, one after another, and ends each after a while. They overlap.
class FaultInjector {
 public:
  FaultInjector(Stage& stage, Cluster& cluster, Admin& admin, std::deque<TopicWorkload>& topics);

  void start();

  // Ends every fault, and injects no more.
  void heal();

 private:
  using Link = std::pair<const Host*, const Host*>;  // From, to.
  enum class Crash : std::uint8_t { kill, power_cut };

  void plan_next_fault();
  void inject(Fault fault);

  void crash_soon(SimNode& node, Crash how);
  void crash(SimNode& node, Crash how);
  void terminate(SimNode& node);
  void pause(SimNode& node);
  void restart_later(SimNode& node);

  void cut_link();
  void isolate();
  void split();
  void reset_connections();
  void block_for_a_while(std::vector<Link> links, std::string what);

  SimNode& victim();
  SimNode* victim_of_power_cut();
  void after_outage(Task end);

  Stage& stage_;
  Random& random_;
  Cluster& cluster_;
  Admin& admin_;
  std::deque<TopicWorkload>& topics_;
  std::vector<const Host*> hosts_;  // Nodes and clients.
  bool healed_ = false;
};

}  // namespace paceline::sim
