#pragma once

#include "base/crc32c.h"

namespace paceline {

// Which of a broker's shards owns a partition. Followers work this out for their leader, so
// changing it needs a new version of the protocol between nodes.
//
// It goes by name, so a topic that is deleted and created again has one owner for its directory. A
// broker's partitions come in strides that depend on the size of the cluster: stepping by the
// golden ratio spreads any stride, where a remainder could put all of them on one shard.
inline std::size_t shard_of(std::string_view topic, std::int32_t index, std::size_t shard_count) {
  const std::uint32_t fraction =
      crc32c(as_bytes(topic)) + (static_cast<std::uint32_t>(index) * 0x9e3779b9U);
  return (std::uint64_t{fraction} * shard_count) >> 32;
}

}  // namespace paceline
