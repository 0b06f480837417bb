#pragma once

#include "sim/faults/ambushes.h"
#include "sim/faults/disk_faults.h"
#include "sim/faults/moves.h"
#include "sim/faults/operations.h"
#include "sim/faults/rot.h"

namespace paceline::sim {

// Draws faults from the plan, one after another. Each ends after a while, and they overlap.
class FaultInjector {
 public:
  FaultInjector(Stage& stage, Cluster& cluster, Admin& admin, std::deque<TopicWorkload>& topics)
      : context_(stage, cluster, topics), admin_(admin) {}

  void start();

  // Ends every fault, and injects no more.
  void heal();
  // Called every so often after that, since a request may come late or be lost.
  void wind_down();

 private:
  void plan_next_fault();
  void inject(Fault fault);
  SimNode& victim_of_damage();
  Host& any_host();

  FaultContext context_;
  Admin& admin_;
  DamageLimit limit_{context_};
  NodeFaults nodes_{context_, limit_};
  NetworkFaults network_{context_};
  Moves moves_{context_, admin_};
  Operations operations_{context_, admin_, nodes_};
  DiskFaults disks_{context_, limit_, nodes_};
  Rot rot_{context_, limit_, nodes_};
  Ambushes ambushes_{context_, nodes_, network_, rot_};
};

}  // namespace paceline::sim
