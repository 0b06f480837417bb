#pragma once

#include "metadata/image.h"

namespace paceline {

// How many more may fail at the same time, if the worst ones do.
struct Tolerance {
  std::int64_t without_loss =
      INT64_MAX;  // Of records acknowledged with acks=all, if they never return.
  std::int64_t without_stopping_writes = INT64_MAX;  // From today's ISR.
};

struct TopicTolerance {
  const Topic* topic = nullptr;
  std::size_t replication_factor = SIZE_MAX;  // Each figure is that of the weakest partition.
  std::int32_t min_isr = INT32_MAX;
  Tolerance brokers;
  std::optional<Tolerance> racks;  // Empty if a replica's broker names no rack.
};

TopicTolerance tolerance_of(const Image& image, const Topic& topic);

// How many of the brokers stand in each rack, largest first. Empty if one of them names none.
std::optional<std::vector<std::int64_t>> rack_sizes(const Image& image,
                                                    const std::vector<NodeId>& brokers);

}  // namespace paceline
