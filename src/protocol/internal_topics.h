#pragma once

#include <cstdint>
#include <string_view>

namespace paceline {

inline constexpr std::string_view offsets_topic = "__consumer_offsets";
inline constexpr std::string_view transactions_topic = "__transaction_state";

// A topic that is created under such a name is an internal one.
inline bool is_reserved_topic_name(std::string_view name) {
  return name == offsets_topic || name == transactions_topic;
}

// The partition of an internal topic that holds a group or a transactional id. It is the one that
// Kafka would choose.
std::int32_t internal_partition_of(std::string_view key, std::int32_t partition_count);

}  // namespace paceline
