#pragma once

#include "io/disk.h"
#include "storage/file_names.h"

namespace paceline {

// Puts one compacted file in the place of the segments from `base` to `end`. Once the file has the
// swap's name, the swap happens, if not now then at recovery.
struct SegmentSwap {
  Offset base{};
  Offset end{};

  // Where compaction writes. Recovery deletes both.
  static std::string draft_path(const LogLocation& location);
  static std::string draft_index_path(const LogLocation& location);

  static std::optional<SegmentSwap> from_name(std::string_view name);

  // The draft must have been synced.
  Result<> begin(Disk& disk, const LogLocation& location) const;

  // `replaced` are the base offsets of the old segments that may still be there.
  Result<> finish(Disk& disk, const LogLocation& location,
                  const std::vector<Offset>& replaced) const;
  std::string path(const LogLocation& location) const;
};

}  // namespace paceline
