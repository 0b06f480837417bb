#pragma once

#include "controller/balancing.h"
#include "sim/faults/node_faults.h"

namespace paceline::sim {

// An operator who drains, rebalances, decommissions and forces elections in the middle of
// everything else.
class Operations {
 public:
  Operations(FaultContext& context, Admin& admin, NodeFaults& nodes)
      : context_(context), admin_(admin), nodes_(nodes), random_(context.random) {}

  void drain();
  void rebalance();
  void decommission();
  void force_election();

  // After healing, takes back what would keep the cluster from settling in time.
  void wind_down();

 private:
  std::optional<NodeId> any_broker();
  PartitionSizes any_sizes();
  void start(OperationRecord operation, std::vector<PlannedMove> moves);
  std::optional<ForceElectionRequest> any_forced_election();

  FaultContext& context_;
  Admin& admin_;
  NodeFaults& nodes_;
  Random& random_;
};

}  // namespace paceline::sim
