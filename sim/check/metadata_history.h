#pragma once

#include <map>

#include "base/bytes.h"
#include "base/result.h"
#include "base/types.h"

namespace paceline::sim {

// What nodes have held at each index of the metadata log. No fault excuses a difference.
class MetadataHistory {
 public:
  Result<> on_seen(NodeId node, MetadataIndex index, ByteView encoded_image);

 private:
  struct Sighting {
    NodeId node;
    std::uint32_t checksum;
  };
  std::map<MetadataIndex, Sighting> first_sightings_;
};

}  // namespace paceline::sim
