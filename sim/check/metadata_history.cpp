#include "sim/check/metadata_history.h"

#include "base/crc32c.h"

namespace paceline::sim {

Result<> MetadataHistory::on_seen(NodeId node, MetadataIndex index, ByteView encoded_image) {
  const std::uint32_t checksum = crc32c(encoded_image);
  const Sighting& first = first_sightings_.try_emplace(index, node, checksum).first->second;
  if (first.checksum == checksum) return {};
  return failure("nodes {} and {} held different metadata at index {}", first.node, node, index);
}

}  // namespace paceline::sim
