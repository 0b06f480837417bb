#pragma once

#include "metadata/records.h"

namespace paceline {

std::string_view explain(ChangeCause cause);
// Such as "broker 3" or "brokers 1, 2 and 3".
std::string name_brokers(const std::vector<NodeId>& ids);

// Such as "leader 1 -> 2, ISR [1,2,3] -> [2,3]: a broker's process died".
std::string describe_change(const PartitionRecord& before, const PartitionRecord& after);

}  // namespace paceline
