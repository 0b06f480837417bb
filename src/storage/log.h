#pragma once

#include <set>

#include "base/callback.h"
#include "config/topic_settings.h"
#include "replication/partition_leader.h"
#include "replication/reconcile.h"
#include "storage/flush_job.h"
#include "storage/log_recovery.h"
#include "storage/segment_swap.h"
#include "storage/survey.h"

namespace paceline {

struct CompactedSegment;
struct CompactionPlan;

// One replica's records, and what is derived from them. It belongs to one shard. Writes and hot
// reads happen in the call; for what may block, it hands out jobs.
class Log {
 public:
  using Settings = std::shared_ptr<const TopicSettings>;

  // Either holds no more than `most_producers` in memory while it reads the log.
  static Result<std::unique_ptr<Log>> create(FileCache& files, LogLocation location,
                                             Settings settings, Timestamp now,
                                             std::size_t most_producers = SIZE_MAX);
  static Result<std::unique_ptr<Log>> open(FileCache& files, LogLocation location,
                                           Settings settings, Timestamp now,
                                           std::size_t most_producers = SIZE_MAX);
  Log(FileCache& files, LogLocation location, Settings settings, LogContents contents,
      std::size_t most_producers);

  const LogLocation& location() const { return location_; }
  const TopicSettings& settings() const { return *settings_; }
  void set_settings(Settings settings) { settings_ = std::move(settings); }
  std::vector<std::string> take_repairs() { return std::exchange(contents_.repairs, {}); }

  Offset start() const { return contents_.segments.front()->base(); }
  Offset end() const {
    return staged_.empty() ? active().end() : staged_.back().header.end_offset();
  }
  LogProgress progress() const { return {end(), contents_.flushed_end, start()}; }

  // Clients see nothing below that offset, and retention takes the segments that hold nothing else.
  void delete_below(Offset offset) { deleted_below_ = offset; }
  Offset visible_start() const { return std::clamp(deleted_below_, start(), end()); }

  LogOutline outline() const { return {start(), end(), contents_.epochs}; }
  const EpochHistory& epochs() const { return contents_.epochs; }
  const ProducerTable& producers() const { return contents_.producers; }

  // Expires when offsets may come to mean other records, so that a job's answer can be discarded.
  std::weak_ptr<const void> watch() const { return uncut_.watch(); }

  // Writing. Stage any number of batches up to the limit, then write them in one system call,
  // before doing anything else with the log.

  static constexpr std::size_t most_staged = 1024;
  void stage(Batch batch, Timestamp now);

  // On failure, `end` tells how many of the batches went in. The log can be used again.
  Result<> write_staged(Timestamp now);
  std::size_t staged_bytes() const;
  std::int64_t staged_records() const { return end() - active().end(); }
  void discard_staged();

  // Small writes stay in memory for followers to be fed from, until this is called.
  void release_buffers() { just_written_ = {}; }

  // After a failure of these two, the log must be opened again.
  Result<> truncate(Offset offset, Timestamp now);
  Result<> restart_at(Offset offset, std::optional<LeaderEpoch> epoch_before);

  // Reading, from an offset in [start, end).

  bool is_hot(Offset offset) const { return segment_at(offset).is_hot(offset); }
  Result<LogSlice> read_hot(const ReadBounds& bounds);
  std::uint64_t size() const;
  // From that offset on, taking the records of its segment to be of equal size.
  std::uint64_t approximate_size_from(Offset offset) const;
  std::size_t segment_size_at(Offset offset) const { return segment_at(offset).size(); }
  SegmentFiles files_at(Offset offset) const { return files_of(segment_at(offset)); }
  // The first segment from there on that may hold such a time or a later one. It need not, if it
  // was cut while it was damaged.
  std::optional<SegmentFiles> files_at(Timestamp time, Offset from = {}) const;
  Timestamp max_timestamp() const;

  // Upkeep

  // Closing these frees their space, which is slow.
  using UnlinkedFiles = std::vector<std::shared_ptr<File>>;
  void note_committed(Offset high_watermark);

  // One at a time.
  FlushJob begin_flush(bool with_checkpoint);
  UnlinkedFiles finish_flush(const FlushJob& job);
  std::uint64_t bytes_since_checkpoint() const { return contents_.bytes_since_checkpoint; }
  bool needs_checkpoint() const { return needs_checkpoint_; }
  bool checkpoint_is_committed() const {
    return !contents_.checkpoints.empty() && contents_.checkpoints.back() <= committed_;
  }

  struct Expiry {
    UnlinkedFiles unlinked;
    bool needs_checkpoint = false;  // More can go after one.
  };
  // Without a checkpoint, a crash can forget producers whose last batches have expired. That is
  // only for a disk too full to take one.
  // One call marks segments, and later ones remove them, a few at a time, once names have been
  // synced.
  Result<Expiry> apply_retention(Timestamp now, bool without_checkpoint = false);
  bool needs_retention(Timestamp now) const { return is_expiring() || expired_segments(now) > 0; }
  // Segments have been marked. Only a cut or a compaction calls that off, and no change of
  // settings.
  bool is_expiring() const { return expiring_end_.has_value(); }
  // Syncing the log's directory can take seconds on a busy disk, so the caller does it in the pool.
  // It passes on the version that the names had when it began.
  bool needs_name_sync() const;
  std::uint64_t names_version() const { return names_version_; }
  void note_names_synced(std::uint64_t version) { synced_names_version_ = version; }

  void expire_producers(Timestamp now, std::int64_t max_idle_millis);
  // Returns how many, with any that the log has had to evict by itself since the last call.
  std::uint64_t evict_producers_down_to(std::size_t count);

  void cool();
  void cool_all();

  // Compaction

  const CompactionState& compaction() const { return contents_.compaction; }

  // So that max.compaction.lag.ms holds for an idle log too.
  Result<> close_overdue_segment(Timestamp now);

  // The share of the log that is dirty, if a pass is due. Tombstones from `purge_limit` on must
  // stay.
  std::optional<double> need_of_compaction(Timestamp now, Offset purge_limit) const;

  // Nothing if it has to wait for a checkpoint or a commit. The caller sets the plan's two limits.
  std::optional<CompactionPlan> plan_compaction(Timestamp now);

  // The steps of a swap. After each, the caller syncs the log's directory in the pool. For the
  // first two the log must be neither cut nor damaged since the plan was made, and still hold those
  // segments. After a failure of any but the first, it must be opened again.
  Result<UnlinkedFiles> prepare_swap(const CompactedSegment& compacted);
  Result<> swap_in(const CompactedSegment& compacted);
  Result<UnlinkedFiles> continue_swap();
  // From `swap_in` until no step is left. A cut into the new segment takes them by itself.
  bool is_swapping() const { return swap_.has_value(); }

  Result<> finish_compaction(Offset clean_end, Timestamp next_purge);

  // Whether it may hold records whose tombstones the leader no longer has. It must then be emptied.
  bool has_missed_tombstones(Offset leaders_purged_end) const;
  // Whether compaction may have removed records below the offset because of ones from there on. A
  // cut there would not bring them back. Only the loss of committed records leads to that.
  bool was_compacted_across(Offset offset) const;

  // Before batches are taken from a log in that state; from producers, both offsets are zero.
  Result<> note_source(Offset rewritten_end, Offset purged_end);

  // Transactions
  const TransactionIndex& transactions() const { return contents_.transactions; }
  // Every transaction that starts below this has a committed marker. It never passes the high
  // watermark.
  Offset stable_end() const;
  // Whether the index lags behind the log, and no damage is known to be in its way.
  bool can_catch_up_transactions() const;
  // Reads a few megabytes at most.
  Result<> catch_up_transactions(Timestamp now);

  // Damage. Offsets must lie in [start, end).

  bool is_damaged() const { return !contents_.damage.empty(); }

  // Whether damage has hidden batches from `producers`, until it is repaired.
  bool may_lack_producers() const;

  // A read failed there. A survey will tell how far the damage reaches.
  void suspect_damage(Offset offset);
  void suspect_index(Offset offset) { suspect_indexes_.insert(segment_at(offset).base()); }
  std::optional<Survey> survey_of_suspect() const;

  // Of the first segment from there on that has a cold part.
  std::optional<Survey> survey_from(Offset offset) const;

  // Returns the holes that were not known.
  std::vector<Hole> finish_survey(const Survey& survey);

  // The first that starts at or above `offset`.
  const Hole* hole_from(Offset offset) const;

  // Writes a peer's batches over the start of the hole at `offset`, as far as they belong there,
  // and returns the offset reached. The log counts as damaged until it has been flushed.
  Result<Offset> fill_hole(Offset offset, const Bytes& records, Timestamp now);

 private:
  Segment& active() const { return *contents_.segments.back(); }
  Segment& segment_at(Offset offset) const;
  Disk& disk() const { return files_.disk(); }
  SegmentFiles files_of(const Segment& segment) const;
  Result<> begin_cut(Offset from);

  Result<> write_to_segments(Timestamp now);
  std::size_t how_many_fit(std::span<const Batch> batches, Timestamp now) const;
  Result<> anchor_first_segment();
  bool first_segment_is_anchored() const;
  Result<> roll();

  std::optional<Offset> recorded_flush_end() const;  // By a checkpoint or the mark.
  Result<> retract_flushes_above(Offset offset);
  Result<> remove_files_of(Segment& segment);
  void hold_open(const std::string& path, UnlinkedFiles& files) const;
  void hold_open(const Segment& segment, UnlinkedFiles& files) const;
  Result<> replay_producers(Timestamp now);
  void reload_transactions();
  void fit_transactions_to_files();
  LogCheckpoint describe_segments_after(Offset offset) const;
  Offset last_checkpoint() const;
  Bytes flush_mark() const;
  void leave_flush_mark(const Bytes& mark, Offset end);
  UnlinkedFiles adopt_checkpoint(const FlushJob& job);
  std::optional<Offset> committed_checkpoint() const;

  std::size_t expired_segments(Timestamp now) const;
  Result<> mark_for_removal(std::size_t count);
  Result<UnlinkedFiles> remove_marked_segments();
  Result<> call_off_expiry();
  Result<> move_start_marker(std::optional<Offset> start);

  std::span<const std::unique_ptr<Segment>> compactable_segments(Timestamp now) const;
  Result<> record(const CompactionState& next);
  Result<> record_durably(const CompactionState& next);
  Result<> finish_swap();

  Result<> drop_vanished_tail(Timestamp now);
  SegmentDamage& damage_of(Segment& segment);
  void cut_damage_at(Boundary cut);
  void forget_mended_segments();
  Survey survey_of(const Segment& segment) const;
  Result<> trim_surplus(Segment& segment, Boundary sound_end);

  FileCache& files_;
  LogLocation location_;
  Settings settings_;
  LogContents contents_;
  std::size_t most_producers_;
  FileCache::Slot flush_mark_;
  std::set<Offset> suspect_indexes_;
  std::vector<Batch> staged_;
  std::vector<Batch> just_written_;
  Offset committed_{};
  Offset deleted_below_{};
  std::uint64_t generation_ = 0;  // Rises with each cut.
  Lifetime uncut_;
  bool needs_checkpoint_ = false;
  bool has_torn_tail_ = false;  // A failed write left bytes past the active segment's end.

  // Whether names have changed since the last flush began. A process that died may have left any of
  // them unsynced.
  bool directory_dirty_ = true;
  bool root_dirty_ = true;
  // Rises only with changes that wait for `note_names_synced`.
  std::uint64_t names_version_ = 1;
  std::uint64_t synced_names_version_ = 0;
  std::optional<Offset> expiring_end_;  // Of the segments that are marked for removal.

  struct OngoingSwap {
    enum class Stage : std::uint8_t { begun, replaced_removed, named };
    SegmentSwap files;
    Stage stage = Stage::begun;
  };
  std::optional<OngoingSwap> swap_;
};

}  // namespace paceline
