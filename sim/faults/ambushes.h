#pragma once

#include "sim/faults/network_faults.h"
#include "sim/faults/rot.h"

namespace paceline::sim {

// Several faults in a row, each timed by the state of the cluster. They aim at windows so narrow
// that independent faults would hardly ever meet in them.
class Ambushes {
 public:
  Ambushes(FaultContext& context, NodeFaults& nodes, NetworkFaults& network, Rot& rot)
      : context_(context), nodes_(nodes), network_(network), rot_(rot), random_(context.random) {}

  // Holds up the proposal to admit a follower, or its answer, and then takes the follower away.
  void joiner();
  // Shrinks an ISR to its leader, which then loses data and is the first to return.
  void last_replica();
  // Makes a leader with a stale high watermark meet a follower that is behind, and slow.
  void new_leader();
  // Commits metadata on a bare majority, wipes one of those, and takes the others away.
  void voter();
  // Strikes a broker just before or after it deletes segments, and lifts the retention meanwhile.
  void expiry(TopicWorkload& topic);

  // Rots the flushed tail that only a leader has, and makes that leader the only choice.
  void lone_tail();
  // Makes an in-sync follower reconnect so slowly that what it lacks goes cold and falls overdue.
  void slow_follower();
  // Strikes the active controller while it has a change in hand.
  void active_controller();

 private:
  void lose_data(SimNode& node);
  void keep_down(SimNode& node, Duration duration);
  void provoke_metadata_change();

  FaultContext& context_;
  NodeFaults& nodes_;
  NetworkFaults& network_;
  Rot& rot_;
  Random& random_;
};

}  // namespace paceline::sim
