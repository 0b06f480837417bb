#pragma once

#include "sim/faults/network_faults.h"
#include "sim/faults/node_faults.h"

namespace paceline::sim {

// Several faults in a row, each timed by the state of the cluster. They aim at windows so narrow
// that independent faults would hardly ever meet in them.
class Ambushes {
 public:
  Ambushes(FaultContext& context, NodeFaults& nodes, NetworkFaults& network)
      : context_(context), nodes_(nodes), network_(network), random_(context.random) {}

  // Holds up the proposal to admit a follower, or its answer, and then takes the follower away.
  void joiner();
  // Shrinks an ISR to its leader, which then loses data and is the first to return.
  void last_replica();
  // Makes a leader with a stale high watermark meet a follower that is behind, and slow.
  void new_leader();
  // Commits metadata on a bare majority, wipes one of those, and takes the others away.
  void voter();
  // Strikes the active controller while it has a change in hand.
  void active_controller();

 private:
  void lose_data(SimNode& node);
  void keep_down(SimNode& node, Duration duration);
  void provoke_metadata_change();

  FaultContext& context_;
  NodeFaults& nodes_;
  NetworkFaults& network_;
  Random& random_;
};

}  // namespace paceline::sim
