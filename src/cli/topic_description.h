#pragma once

#include "cli/blocking_client.h"
#include "cli/topics.h"

namespace paceline {

// The text has the layout of kafka-topics.sh --describe, which scripts depend on.
Result<> describe_topics(BlockingClient& client, const std::vector<std::string>& names,
                         const std::vector<NodeId>& live_brokers, const TopicsOptions& options);

}  // namespace paceline
