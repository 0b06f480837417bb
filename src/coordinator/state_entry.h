#pragma once

#include <optional>

#include "protocol/marker.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

namespace paceline {

// One record of an internal topic. It replaces the last with its key; with no value, it deletes it.
struct StateEntry {
  Bytes key;
  std::optional<Bytes> value;
  std::optional<ProducerIdentity> transaction;  // It counts only if that commits.
  std::optional<Marker> marker;                 // In place of all the rest.
};

inline constexpr Encoding key_encoding{.flexible = false};

// A key starts with its kind, and a value with its version.
template <typename Content>
Bytes encode_numbered(std::int16_t number, const Content& content, Encoding encoding) {
  Writer out(encoding);
  out.integer(number);
  content.encode(out);
  return std::move(out).finish().flatten();
}

// Nothing for a deletion.
template <typename Value>
Result<std::optional<Value>> decode_versioned(const std::optional<Bytes>& value,
                                              Encoding encoding) {
  if (!value) return std::nullopt;
  Reader in(*value, encoding);
  if (in.integer<std::int16_t>() != in.version()) return failure("its version is not known");
  return TRY(decode<Value>(in));
}

// What the memory of a map's node and of an empty string or two comes to.
inline constexpr std::size_t bytes_per_node = 128;

}  // namespace paceline
