#pragma once

#include "base/random.h"
#include "coordinator/group_settings.h"
#include "metadata/image.h"

namespace paceline {

// What is the same for all the groups of a shard. Whoever owns it keeps it up to date.
struct GroupWorld {
  const Image& image;
  GroupSettings settings;
  Random random;
  std::size_t most_bytes;
  std::size_t bytes_used = 0;
  std::uint64_t topics_version = 1;  // Rises when a topic is created, grown or deleted.
  Instant now;
  Timestamp wall_time{};

  bool is_full() const { return bytes_used >= most_bytes; }
};

}  // namespace paceline
