#pragma once

#include "admin/cluster_status.h"

namespace paceline {

struct StopVerdict {
  struct Blocker {
    const PartitionRecord* record = nullptr;
    std::vector<NodeId> left;  // The in-sync replicas that would remain.
    std::string reason;
  };

  std::optional<std::string> quorum_objection;
  std::vector<Blocker> partitions;

  bool is_safe() const { return !quorum_objection && partitions.empty(); }
};

// Whether every partition would go on taking acks=all writes, and the controllers keep a majority.
// `live_voters` are those that are known to be up at this moment. It needs all replicas.
Result<StopVerdict> check_stop(const ClusterStatus& status, const std::vector<NodeId>& live_voters,
                               const std::vector<NodeId>& nodes);

}  // namespace paceline
