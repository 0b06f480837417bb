#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <set>

#include "protocol/records.h"
#include "storage/cold_read.h"
#include "storage/segment_draft.h"

namespace paceline {

struct CompactionPlan {
  LogLocation location;
  // From the log's start. All are closed, stable and flushed.
  std::vector<SegmentFiles> segments;
  Offset clean_end{};
  Offset purge_limit{};  // Tombstones from here on stay.
  Timestamp now{};
  std::int64_t tombstone_millis = 0;
  std::size_t segment_size = 0;
  std::size_t index_interval = 0;
  std::size_t key_bytes = 0;

  // A replica that copies the log must still learn each producer's recent batches from it.
  std::set<ProducerId> producers;
  std::set<Offset> recent_batches;
  // Where each aborted transaction starts, by its producer and its marker.
  std::map<std::pair<ProducerId, Offset>, Offset> aborted;
};

// A synced draft, to take the place of the segments with its offsets.
struct CompactedSegment {
  SegmentSummary summary;
  Offset purged_end{};
};

// One pass over a log. It notes where each key was last written, for as many keys as fit, and then
// rewrites the segments up to there. It shares nothing with the log, and runs in the pool.
//
// It also leaves no transaction behind: aborted records go, and committed ones become plain. A
// marker is then to its transaction what a tombstone is to its key, and goes by the same rules.
class CompactionPass {
 public:
  explicit CompactionPass(CompactionPlan plan);

  // Reads about that much more. A draft that it returns must be taken before the next call.
  Result<std::optional<CompactedSegment>> advance(Disk& disk, std::size_t bytes);

  const LogLocation& location() const { return plan_.location; }
  bool is_finished() const { return !is_noting_keys_ && !draft_ && !has_more_to_rewrite(); }
  bool ran_out_of_memory() const { return keys_end_ < plan_.segments.back().summary.end; }

  // After a failure: where, if it was in reading the log.
  std::optional<Offset> unreadable_at() const { return unreadable_at_; }

  // Once it is finished.
  Offset clean_end() const { return keys_end_; }
  Timestamp next_purge() const { return next_purge_; }

 private:
  bool has_more_to_rewrite() const {
    return segment_ < plan_.segments.size() && plan_.segments[segment_].summary.base < keys_end_;
  }
  template <typename Visit>
  Result<> read_on(Disk& disk, std::size_t bytes, Visit visit);
  bool note_keys(const Batch& batch, RecordReader records);
  Result<std::optional<CompactedSegment>> rewrite_some(Disk& disk, std::size_t bytes);
  Result<> rewrite(const Batch& batch, RecordReader records);
  bool is_aborted(const BatchHeader& batch) const;
  bool survives(const BatchHeader& batch, const Record& record);

  CompactionPlan plan_;
  bool is_noting_keys_ = true;
  std::size_t segment_ = 0;
  std::optional<Boundary> place_;  // In that segment, once it has been entered.
  std::optional<Offset> unreadable_at_;

  // Whole keys, since a collision of hashes would delete a record.
  absl::flat_hash_map<std::string, Offset> last_written_;
  std::size_t key_bytes_ = 0;
  Offset keys_end_{};

  std::optional<SegmentDraft> draft_;
  std::size_t drafted_segments_ = 0;
  std::size_t drafted_bytes_ = 0;  // Before compaction.
  bool draft_differs_ = false;
  Offset purged_end_{};
  Timestamp next_purge_ = no_timestamp;
};

}  // namespace paceline
