#pragma once

#include "cli/blocking_client.h"
#include "client/group_offsets.h"

namespace paceline {

// The partitions that --topic NAME and --topic NAME:0,1 stand for. All of them must exist.
Result<NamedPartitions> resolve_partition_scope(BlockingClient& client,
                                                const std::vector<std::string>& arguments);

}  // namespace paceline
