#pragma once

#include <set>

#include "sim/faults/fault_context.h"

namespace paceline::sim {

// Keeps the faults that destroy data within what the promises cover, so that no loss needs an
// excuse. Ask at the moment of the damage: a yes counts the node as damaged until the disks show
// that it is whole again.
class DamageLimit {
 public:
  explicit DamageLimit(FaultContext& context)
      : context_(context), hazard_(context.stage.plan.hazard) {}

  // A power cut, or a sync that drops its pages.
  bool claim_cache(SimNode& node);
  bool claim_for_rot(SimNode& broker);
  // For damage that leaves each batch sound on all of them but one.
  bool claim_several(const std::vector<NodeId>& brokers);
  bool claim_for_wipe(SimNode& broker);
  bool may_lose_quorum_file(const SimNode& controller);

  // The one broker that may be damaged further, if there is just one.
  SimNode* current_victim();

 private:
  bool claim_as_victim(const SimNode& broker);
  bool release_victims();
  bool is_back_in_sync(const SimNode& broker) const;
  bool is_whole(const PartitionRecord& partition);
  bool is_whole_on_platter(NodeId node, PartitionId partition);

  FaultContext& context_;
  Hazard hazard_;
  std::set<NodeId> victims_;
};

}  // namespace paceline::sim
