#pragma once

#include "sim/faults/node_faults.h"

namespace paceline::sim {

// Faults of one volume, which each end after an outage.
class DiskFaults {
 public:
  DiskFaults(FaultContext& context, DamageLimit& limit, NodeFaults& nodes)
      : context_(context), limit_(limit), nodes_(nodes), random_(context.random) {}

  void fill(SimNode& node);
  void fail(SimNode& node);
  void stall(SimNode& node);
  void wipe(SimNode& node);

 private:
  std::string any_directory_of(const SimNode& node);
  std::uint64_t draw_room();

  FaultContext& context_;
  DamageLimit& limit_;
  NodeFaults& nodes_;
  Random& random_;
};

}  // namespace paceline::sim
