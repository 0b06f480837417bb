#pragma once

#include "cli/group_admin.h"

namespace paceline {

// Every partition of these topics, with its leader if it has one. Unknown topics are left out.
using PartitionLeaders = std::map<NamedPartition, std::optional<NodeId>>;
Result<PartitionLeaders> fetch_leaders(BlockingClient& client, const std::set<std::string>& topics);

// Asks the leaders for the offset at a time, or at a LogEdge. Partitions that do not exist, have no
// leader, or have no record as late as the time are left out.
Result<NamedOffsets> fetch_log_offsets(GroupAdmin& admin, const NamedPartitions& partitions,
                                       std::int64_t timestamp);

}  // namespace paceline
