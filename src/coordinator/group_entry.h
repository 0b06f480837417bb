#pragma once

#include "coordinator/group_records.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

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

// One record of __consumer_offsets. It replaces the last with its key; with no value, it deletes
// it.
struct GroupEntry {
  Bytes key;
  std::optional<Bytes> value;
};

inline constexpr Encoding key_encoding{.flexible = false};

constexpr Encoding value_encoding(EntryType type) {
  if (type == EntryType::classic_group) return {.version = 3, .flexible = false};
  return {.version = static_cast<std::int16_t>(type == EntryType::offset ? 4 : 0)};
}

template <typename Content>
Bytes encode_numbered(std::int16_t number, const Content& content, Encoding encoding) {
  Writer out(encoding);
  out.integer(number);
  content.encode(out);
  return std::move(out).finish().flatten();
}

// Nothing for a deletion.
template <typename Value>
Result<std::optional<Value>> decode_value(EntryType type, const std::optional<Bytes>& value) {
  if (!value) return std::nullopt;
  Reader in(*value, value_encoding(type));
  if (in.integer<std::int16_t>() != in.version()) return failure("its version is not known");
  return TRY(decode<Value>(in));
}

}  // namespace paceline
