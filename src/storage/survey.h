#pragma once

#include "storage/cold_read.h"

namespace paceline {

// Reads a whole segment, a part at a time, to find its damage. Like a cold read, it shares nothing
// with the log and runs in the pool. It reads the disk itself, and leaves nothing in the page
// cache.
struct Survey {
  SegmentFiles segment;
  std::size_t index_interval = 0;

  Boundary reached{segment.summary.base};
  std::vector<Hole> holes;
  bool needs_index = false;
  std::vector<Boundary> index;  // Gathered only if it is needed.

  bool is_finished() const { return reached.offset >= segment.summary.end; }

  // Reads about that much more.
  Result<> advance(Disk& disk, std::size_t bytes);
};

}  // namespace paceline
