#pragma once

#include "config/topic_settings.h"
#include "replication/partition_leader.h"
#include "replication/reconcile.h"
#include "storage/flush_job.h"
#include "storage/log_recovery.h"

namespace paceline {

// One replica's records, and what is derived from them. It belongs to one shard. Writes and hot
// reads happen in the call; for what may block, it hands out jobs.
class Log {
 public:
  using Settings = std::shared_ptr<const TopicSettings>;

  static Result<std::unique_ptr<Log>> create(FileCache& files, LogLocation location,
                                             Settings settings, Timestamp now);
  static Result<std::unique_ptr<Log>> open(FileCache& files, LogLocation location,
                                           Settings settings, Timestamp now);
  Log(FileCache& files, LogLocation location, Settings settings, LogContents contents);

  const LogLocation& location() const { return location_; }
  const TopicSettings& settings() const { return *settings_; }
  void set_settings(Settings settings) { settings_ = std::move(settings); }
  std::vector<std::string> take_repairs() { return std::exchange(contents_.repairs, {}); }

  Offset start() const { return contents_.segments.front()->base(); }
  Offset end() const {
    return staged_.empty() ? active().end() : staged_.back().header.end_offset();
  }
  LogProgress progress() const { return {end(), contents_.flushed_end}; }
  LogOutline outline() const { return {start(), end(), contents_.epochs}; }
  const EpochHistory& epochs() const { return contents_.epochs; }
  const ProducerTable& producers() const { return contents_.producers; }

  // Rises whenever offsets may come to mean other records, so that a job's answer can be discarded.
  std::uint64_t generation() const { return generation_; }

  // Writing. Stage any number of batches up to the limit, then write them in one system call,
  // before doing anything else with the log.

  static constexpr std::size_t most_staged = 1024;
  void stage(Batch batch, Timestamp now);

  // On failure, `end` tells how many of the batches went in. The log can be used again.
  Result<> write_staged(Timestamp now);

  // Small writes stay in memory for followers to be fed from, until this is called.
  void release_buffers() { just_written_ = {}; }

  // After a failure of these two, the log must be opened again.
  Result<> truncate(Offset offset, Timestamp now);
  Result<> restart_at(Offset offset, std::optional<LeaderEpoch> epoch_before);

  // Reading, from an offset in [start, end).

  bool is_hot(Offset offset) const { return segment_at(offset).is_hot(offset); }
  Result<LogSlice> read_hot(const ReadBounds& bounds);
  SegmentFiles files_at(Offset offset) const { return segment_at(offset).files(); }
  std::optional<SegmentFiles> files_at(Timestamp time) const;
  Timestamp max_timestamp() const;

  // Upkeep

  void note_committed(Offset high_watermark);

  // One at a time.
  FlushJob begin_flush(bool with_checkpoint);
  void finish_flush(const FlushJob& job);
  std::uint64_t bytes_since_checkpoint() const { return contents_.bytes_since_checkpoint; }
  bool rolled_since_checkpoint() const { return rolled_; }
  bool checkpoint_is_committed() const {
    return !contents_.checkpoints.empty() && contents_.checkpoints.back() <= committed_;
  }

  struct Expiry {
    std::vector<std::shared_ptr<File>> unlinked;  // Closing these frees their space, which is slow.
    bool needs_checkpoint = false;                // More can go after one.
  };
  Result<Expiry> apply_retention(Timestamp now);

  void expire_producers(Timestamp now, std::int64_t max_idle_millis);
  void cool();

 private:
  Segment& active() const { return *contents_.segments.back(); }
  Segment& segment_at(Offset offset) const;
  Disk& disk() const { return files_.disk(); }

  Result<> write_to_segments(Timestamp now);
  std::size_t how_many_fit(std::span<const Batch> batches, Timestamp now) const;
  Result<> anchor_first_segment();
  Result<> roll();

  Result<> remove_checkpoints_above(Offset offset);
  Result<> remove_files_of(Segment& segment);
  Result<ProducerTable> replay_producers(Offset end, Timestamp now) const;
  void adopt_checkpoint(const FlushJob& job);
  std::optional<Offset> committed_checkpoint() const;
  std::size_t expired_segments(Timestamp now) const;

  FileCache& files_;
  LogLocation location_;
  Settings settings_;
  LogContents contents_;
  std::vector<Batch> staged_;
  std::vector<Batch> just_written_;
  Offset committed_{};
  std::uint64_t generation_ = 0;
  bool rolled_ = false;
  bool has_torn_tail_ = false;  // A failed write left bytes past the active segment's end.

  // Whether names have changed since the last flush began. A process that died may have left any of
  // them unsynced.
  bool directory_dirty_ = true;
  bool root_dirty_ = true;
};

}  // namespace paceline
