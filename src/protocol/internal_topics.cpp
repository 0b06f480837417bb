#include "protocol/internal_topics.h"

#include <bit>

namespace paceline {
namespace {

// Java hashes a string's UTF-16 code units. Bytes that are not UTF-8 still give a steady result.
std::uint32_t java_hash(std::string_view text) {
  std::uint32_t hash = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto first = static_cast<std::uint8_t>(text[at++]);
    const int length = std::countl_one(first);
    std::uint32_t point = first & (0xffU >> length);
    for (int more = length - 1; more > 0 && at < text.size(); --more)
      point = (point << 6) | (static_cast<std::uint8_t>(text[at++]) & 0x3fU);
    if (point > 0xffff) {
      hash = (31 * hash) + 0xd7c0 + (point >> 10);
      point = 0xdc00 + (point & 0x3ff);
    }
    hash = (31 * hash) + point;
  }
  return hash;
}

}  // namespace

std::int32_t internal_partition_of(std::string_view key, std::int32_t partition_count) {
  const auto hash = static_cast<std::int32_t>(java_hash(key));
  if (hash == INT32_MIN) return 0;
  return (hash < 0 ? -hash : hash) % partition_count;
}

}  // namespace paceline
