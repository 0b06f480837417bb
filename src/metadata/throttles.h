#pragma once

#include <map>

#include "metadata/image.h"

namespace paceline {

// How fast one broker may feed each follower that is catching up under a throttle. A broker's rate
// is split evenly among the flows that it covers, so every shard of every broker can work out its
// part from the metadata alone.
class Throttles {
 public:
  Throttles() = default;
  Throttles(const Image& image, NodeId leader);

  // In bytes a second.
  std::optional<std::int64_t> rate_of(PartitionId partition, NodeId follower) const;

 private:
  void apply_settings(const Image& image, NodeId leader);
  void apply_operation(const Image& image, NodeId leader);

  std::map<std::pair<PartitionId, NodeId>, std::int64_t> rates_;
};

}  // namespace paceline
