#pragma once

#include <map>

#include "protocol/join_group.h"
#include "protocol/sync_group.h"

// The work of a classic group's leader, under the protocol that Java and librdkafka call "range".

namespace paceline {

inline constexpr std::string_view range_protocol = "range";

// By topic. One that does not exist has none.
using TopicSizes = std::map<std::string, std::int32_t>;

// Every topic that any member subscribes to, with a count of zero.
TopicSizes topics_wanted_by(const std::vector<JoinGroupResponse::Member>& members);

// Each topic is cut into one run of partitions for each of its subscribers. The first runs take
// what is left over.
std::vector<SyncGroupRequest::Assignment> share_out_ranges(
    std::vector<JoinGroupResponse::Member> members, const TopicSizes& counts);

}  // namespace paceline
