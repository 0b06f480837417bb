#pragma once

#include <map>

#include "storage/batch_cursor.h"

namespace paceline {

// What is wrong with one segment. It counts as damaged until none of this is left.
struct SegmentDamage {
  bool awaits_survey = false;
  std::vector<Hole> holes;  // In order.
  bool has_unflushed_repairs = false;
  bool is_flushing_repairs = false;

  bool is_readable() const { return !awaits_survey && holes.empty(); }
  bool is_mended() const { return is_readable() && !has_unflushed_repairs && !is_flushing_repairs; }
};

// By the segment's base offset.
using LogDamage = std::map<Offset, SegmentDamage>;

}  // namespace paceline
