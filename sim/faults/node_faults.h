#pragma once

#include "sim/faults/damage_limit.h"

namespace paceline::sim {

// A power cut that the damage limit does not allow becomes kill -9.
enum class Crash : std::uint8_t { kill, power_cut };

// Faults of a whole process or host. A node that one takes down comes back after an outage.
class NodeFaults {
 public:
  NodeFaults(FaultContext& context, DamageLimit& limit);

  void crash(SimNode& node, Crash how);
  void crash_soon(SimNode& node, Crash how);  // Perhaps in the middle of its disk work.
  void terminate(SimNode& node);
  void pause(SimNode& node);
  void jump_clock(Host& host);

  // Stops it one way or another, and runs `while_down` before it can start again.
  void take_down(SimNode& node, Task while_down);
  // As an operator would, after mending a disk.
  void restart(SimNode& node);

  // These leave it to the caller to start the node again.
  void stop_abruptly(SimNode& node, Crash how);
  void wipe(SimNode& node, const std::vector<std::string>& directories);  // As far as allowed.

 private:
  void restart_later(SimNode& node);

  FaultContext& context_;
  DamageLimit& limit_;
  Random& random_;
};

}  // namespace paceline::sim
