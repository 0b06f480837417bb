#pragma once

#include "storage/batch_cursor.h"
#include "storage/files.h"

// Reads that may wait for the disk. They share nothing with the log, so they can run in the pool;
// the caller discards the answer if the log was truncated meanwhile.

namespace paceline {

struct SegmentFiles {
  std::string log_path;
  std::string index_path;
  SegmentSummary summary;
  EpochHistory epochs;

  BatchCursor cursor(const File& file, Boundary start, std::size_t window_size) const;
};

struct ReadBounds {
  Offset from{};   // The read starts with the batch that holds this.
  Offset limit{};  // It takes only batches that end at or below this.
  std::size_t max_bytes = 0;
  bool at_least_one = true;  // Even a first batch above `max_bytes`.
};

// Whole batches from one segment.
struct LogSlice {
  Payload records;
  Offset end{};
  bool met_damaged_index = false;
};

struct TimedOffset {
  Offset offset;
  Timestamp timestamp;
  LeaderEpoch epoch;
};

// Every batch returned has been checked. Damage after the first batch only ends the read early.
Result<LogSlice> read_cold(Disk& disk, const SegmentFiles& segment, const ReadBounds& bounds);

// The first record from that offset on with a timestamp at or above `target`.
Result<std::optional<TimedOffset>> find_by_time(Disk& disk, const SegmentFiles& segment,
                                                Timestamp target, Offset from = {});

struct Found {
  Boundary start;
  std::optional<Hole> hole;  // If the offset lies in this, `start` is where the hole starts.
  bool met_damaged_index = false;
};

// The start of the batch that holds `offset`. Damage before that batch does not get in the way.
Result<Found> find_by_offset(Disk& disk, const SegmentFiles& segment, Offset offset);

}  // namespace paceline
