#pragma once

#include "admin/cluster_status.h"

namespace paceline {

// The metrics of `node`, which is the only broker that `own` need have heard from. `leaders` has
// the replicas of the partitions that its groups consume.
std::string metrics_text(NodeId node, const ClusterStatus& own, const ClusterStatus& leaders,
                         bool with_partitions);

}  // namespace paceline
