#pragma once

#include "coordinator/group_records.h"
#include "coordinator/state_entry.h"

namespace paceline {

// The numbers are Kafka's.
enum class EntryType : std::int16_t {
  offset = 1,
  classic_group = 2,
  group_epoch = 3,
  subscription = 5,
  target_epoch = 6,
  target = 7,
  holding = 8,
};

constexpr Encoding value_encoding(EntryType type) {
  if (type == EntryType::classic_group) return {.version = 3, .flexible = false};
  return {.version = static_cast<std::int16_t>(type == EntryType::offset ? 4 : 0)};
}

// Nothing for a deletion.
template <typename Value>
Result<std::optional<Value>> decode_value(EntryType type, const std::optional<Bytes>& value) {
  return decode_versioned<Value>(value, value_encoding(type));
}

}  // namespace paceline
