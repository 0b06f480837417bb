#pragma once

#include "io/disk.h"
#include "storage/file_names.h"

namespace paceline {

// Puts one compacted file in the place of the segments from `base` to `end`. Once the file has the
// swap's name, the swap happens, if not now then at recovery.
//
// A power cut may keep any of the changes since the last sync, so the directory must be synced
// after each of the three steps.
struct SegmentSwap {
  Offset base{};
  Offset end{};
  std::vector<Offset> replaced;  // The base offsets of the old segments that may still be there.

  // Where compaction writes. Recovery deletes both.
  static std::string draft_path(const LogLocation& location);
  static std::string draft_index_path(const LogLocation& location);

  static std::optional<SegmentSwap> from_name(std::string_view name);

  // The draft must have been synced.
  Result<> begin(Disk& disk, const LogLocation& location) const;
  // All of their files but the first segment, which the last step replaces.
  Result<> remove_replaced(Disk& disk, const LogLocation& location) const;
  Result<> take_segment_name(Disk& disk, const LogLocation& location) const;

  std::string path(const LogLocation& location) const;
};

}  // namespace paceline
