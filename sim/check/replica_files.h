#pragma once

#include <string>
#include <vector>

#include "protocol/batch.h"
#include "sim/world/sim_disk.h"

// Finds its way about a replica's files without any of the broker's storage code, and without
// meeting any injected fault.

namespace paceline::sim {

struct SegmentFile {
  Offset base{};
  std::string name;
  const FileContents* contents = nullptr;
};

// The offset in a name such as "00000000000000000017.log".
std::optional<Offset> offset_named(std::string_view name, std::string_view suffix);

// Oldest first. The file of a swap stands for the segments that it replaces.
std::vector<SegmentFile> segments_in(const Inode& directory, Layer layer = Layer::cache);

// Whether the start marker has passed the first segment.
bool is_marked_for_expiry(const Inode& directory);

struct PlacedBatch {
  std::size_t position = 0;
  BatchHeader header;

  std::size_t end() const { return position + header.size; }
};

// The batch at `position`, if all of it is there and it matches its checksum.
std::optional<PlacedBatch> sound_batch_at(std::string_view segment, std::size_t position);

// From the front, up to the first that is not sound.
std::vector<PlacedBatch> sound_batches_in(std::string_view segment);

// Looks up ever later offsets of one replica, and reads each batch about once.
class ReplicaProbe {
 public:
  // The batch that holds `offset`, or nothing if the log starts after it.
  Result<std::optional<BatchHeader>> find(const Inode& directory, Layer layer, Offset offset);

 private:
  std::optional<PlacedBatch> last_found_;
};

}  // namespace paceline::sim
