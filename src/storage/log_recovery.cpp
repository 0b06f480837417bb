#include "storage/log_recovery.h"

#include <set>

#include "base/marks.h"
#include "base/ranges.h"
#include "storage/sealed_file.h"
#include "storage/segment_swap.h"

namespace paceline {
namespace {

// A checksum shows only that the file is as it was written.
bool is_coherent(const LogCheckpoint& checkpoint) {
  Offset next = checkpoint.segments.empty() ? checkpoint.end : checkpoint.segments.front().base;
  if (raw(next) < 0 || raw(checkpoint.end) > INT64_MAX / 2) return false;
  if (!checkpoint.segments.empty() &&
      (checkpoint.epochs.empty() || checkpoint.epochs.front().start > next))
    return false;
  for (const SegmentSummary& segment : checkpoint.segments) {
    if (std::exchange(next, segment.end) != segment.base || segment.end <= segment.base ||
        segment.size < BatchHeader::encoded_size)
      return false;
  }
  for (const ProducerEntry& producer : checkpoint.producers) {
    for (const RecentBatch& batch : producer.batches) {
      if (batch.base_offset >= checkpoint.end) return false;
    }
  }
  const auto falls = [](const EpochStart& a, const EpochStart& b) {
    return a.epoch >= b.epoch || a.start >= b.start;
  };
  return next == checkpoint.end &&
         (checkpoint.epochs.empty() || checkpoint.epochs.back().start < checkpoint.end) &&
         std::ranges::adjacent_find(checkpoint.epochs, falls) == checkpoint.epochs.end();
}

class Recovery {
 public:
  Recovery(FileCache& files, const LogLocation& location, const RecoveryOptions& options)
      : files_(files), disk_(files.disk()), location_(location), options_(options) {}

  Result<LogContents> run() && {
    TRY(list_files());
    for (const SegmentSwap& swap : swaps_) TRY(finish(swap));
    TRY(finish_retention());
    TRY(restore_newest_checkpoint());
    // With no checkpoint, only a marker knows what came before the log's start. A follower that
    // could not name that epoch would be told to start again, and give up committed offsets.
    if (log_.epochs.entries().empty() && !bases_.empty()) {
      if (const auto before = log_.epoch_markers.last_before(*bases_.begin()))
        log_.epochs = EpochHistory({*before});
    }
    TRY(load_flush_mark());
    TRY(replay_tail());
    if (log_.segments.empty())
      log_.segments.push_back(TRY(create_segment(files_, location_, Offset{0})));
    const Offset start = log_.segments.front()->base();
    log_.flushed_end = std::max(log_.flushed_end, start);
    log_.epochs.forget_before(start);
    TRY(forget_damage_of_lost_segments());
    // What has been accepted now must be accepted next time too, even if less of it is left.
    if (const auto aligned = log_.epoch_markers.align_with(log_.epochs, disk_, location_);
        !aligned && !is_out_of_space(aligned.error())) {
      return std::unexpected(aligned.error());
    }
    // Retention's last removals must not be undone once no checkpoint stands for them.
    if (!discarded_.empty() && start > Offset{0}) TRY(sync_names(disk_, location_.directory()));
    for (const std::string& path : discarded_) TRY(disk_.remove(path));
    // Or a power cut could bring back a file that no longer fits what is written from now on.
    if (!discarded_.empty() || !log_.repairs.empty()) TRY(sync_names(disk_, location_.directory()));
    return std::move(log_);
  }

 private:
  Result<> list_files() {
    for (const DirectoryEntry& entry : TRY(disk_.list(location_.directory()))) {
      const std::string path = location_.directory() + "/" + entry.name;
      if (const auto base = offset_in_name(entry.name, segment_suffix)) bases_.insert(*base);
      if (const auto end = offset_in_name(entry.name, checkpoint_suffix))
        log_.checkpoints.push_back(*end);
      if (const auto base = offset_in_name(entry.name, damage_marker_suffix)) suspect(*base);
      if (const auto start = offset_in_name(entry.name, start_marker_suffix)) {
        if (log_.start_marker) discard(location_.file(*log_.start_marker, start_marker_suffix));
        log_.start_marker = start;
      }
      if (const auto state = CompactionState::from_name(entry.name)) {
        if (log_.compaction != CompactionState{}) discard(log_.compaction.path(location_));
        log_.compaction = *state;
      }
      if (const auto swap = SegmentSwap::from_name(entry.name)) swaps_.push_back(*swap);
      log_.epoch_markers.note_file(entry.name);
      has_flush_mark_ |= path == location_.flush_mark();
      if (entry.name.ends_with(temporary_suffix)) TRY(disk_.remove(path));
    }
    return {};
  }

  Result<> finish(SegmentSwap swap) {
    reached(Mark::swap_finished_by_recovery);
    bases_.insert(swap.base);
    swap.replaced = {bases_.find(swap.base), bases_.lower_bound(swap.end)};
    TRY(sync_names(disk_, location_.directory()));
    TRY(swap.remove_replaced(disk_, location_));
    TRY(sync_names(disk_, location_.directory()));
    TRY(swap.take_segment_name(disk_, location_));
    TRY(sync_names(disk_, location_.directory()));
    bases_.erase(bases_.upper_bound(swap.base), bases_.lower_bound(swap.end));
    return {};
  }

  // A power cut may have undone some removals and kept others.
  Result<> finish_retention() {
    if (!log_.start_marker || log_.checkpoints.empty()) return {};
    const auto above = bases_.upper_bound(std::min(*log_.start_marker, log_.checkpoints.back()));
    if (std::distance(bases_.begin(), above) < 2) return {};
    reached(Mark::retention_finished_by_recovery);
    // The process may have died before the marker's name was safe.
    TRY(sync_names(disk_, location_.directory()));
    for (const Offset kept = *std::prev(above); *bases_.begin() < kept;
         bases_.erase(bases_.begin()))
      TRY(remove_segment(*bases_.begin()));
    return {};
  }

  // Compaction may have replaced segments since the checkpoint. What the files say instead is only
  // believed once a survey has read them.
  Result<std::vector<SegmentSummary>> as_compacted(const std::vector<SegmentSummary>& recorded) {
    const Offset rewritten_end = log_.compaction.rewritten_end;
    std::vector<SegmentSummary> segments;
    const auto correct = [&](SegmentSummary& segment) {
      reached(Mark::stale_checkpoint_corrected);
      segment.indexed = 0;
      suspect(segment.base);
      ++log_.bytes_since_checkpoint;
    };
    for (const SegmentSummary& segment : recorded) {
      if (segment.base >= rewritten_end || bases_.contains(segment.base) || segments.empty() ||
          !bases_.contains(segments.back().base)) {
        segments.push_back(segment);
        continue;
      }
      segments.back().end = segment.end;
      segments.back().max_timestamp =
          std::max(segments.back().max_timestamp, segment.max_timestamp);
      correct(segments.back());
    }
    for (SegmentSummary& segment : segments) {
      if (segment.base >= rewritten_end || !bases_.contains(segment.base) ||
          !bases_.contains(segment.end))
        continue;
      const auto file =
          TRY(disk_.open(location_.file(segment.base, segment_suffix), OpenMode::existing));
      const auto size = static_cast<std::uint32_t>(
          std::clamp<std::uint64_t>(TRY(file->size()), BatchHeader::encoded_size, UINT32_MAX));
      if (std::exchange(segment.size, size) != size) correct(segment);
    }
    return segments;
  }

  void suspect(Offset segment) { log_.damage[segment].awaits_survey = true; }

  Result<> forget_damage_of_lost_segments() {
    for (auto entry = log_.damage.begin(); entry != log_.damage.end();) {
      const auto segment = std::ranges::find(log_.segments, entry->first, &Segment::base);
      if (segment != log_.segments.end()) {
        (*segment)->cool_all();
        ++entry;
        continue;
      }
      TRY(disk_.remove(location_.file(entry->first, damage_marker_suffix)));
      entry = log_.damage.erase(entry);
    }
    return {};
  }

  // Nothing, and why, if the file is damaged. Other errors and a newer format are failures.
  Result<Result<LogCheckpoint>> read_checkpoint(const std::string& path) {
    auto checkpoint = read_sealed<LogCheckpoint>(disk_, path);
    if (!checkpoint && checkpoint.error().code != std::errc{} && !is_unreadable(checkpoint.error()))
      return std::unexpected(checkpoint.error());
    met_bad_record_ |= !checkpoint;
    if (checkpoint && (checkpoint->topic != location_.id.topic || !is_coherent(*checkpoint)))
      checkpoint = failure("cannot use {}: it does not describe this log", path);
    return Result<Result<LogCheckpoint>>{std::in_place, std::move(checkpoint)};
  }

  Result<> restore_newest_checkpoint() {
    for (; !log_.checkpoints.empty(); log_.checkpoints.pop_back()) {
      const std::string path = location_.file(log_.checkpoints.back(), checkpoint_suffix);
      const auto checkpoint = TRY(read_checkpoint(path));
      if (!checkpoint) {
        log_.repairs.push_back(checkpoint.error().message);
      } else if (checkpoint->end == log_.checkpoints.back() && joins_the_files(*checkpoint)) {
        return restore(*checkpoint);
      } else if (bases_.empty()) {
        log_.repairs.push_back(fmt::format(
            "the segments are gone, though they were flushed up to offset {}", checkpoint->end));
      }
      discard(path);
    }
    return {};
  }

  // Retention may have deleted its first segments since, or even all of them and more.
  bool joins_the_files(const LogCheckpoint& checkpoint) const {
    return bases_.contains(checkpoint.end) ||
           std::ranges::any_of(checkpoint.segments, [&](const SegmentSummary& segment) {
             return bases_.contains(segment.base);
           });
  }

  Result<> restore(const LogCheckpoint& checkpoint) {
    for (const SegmentSummary& segment : TRY(as_compacted(checkpoint.segments))) {
      const bool may_have_expired = !log_.start_marker || segment.base < log_.start_marker;
      if (log_.segments.empty() && !bases_.contains(segment.base) && may_have_expired) continue;
      const auto file =
          TRY(disk_.open(location_.file(segment.base, segment_suffix), OpenMode::or_create));
      if (TRY(file->size()) < segment.size) suspect(segment.base);
      log_.segments.push_back(std::make_unique<Segment>(files_, location_, segment));
    }
    // Anything older was deleted by retention, and a power cut has brought it back. One in between
    // would be taken for a truncation, once this checkpoint is gone.
    for (const Offset base : bases_) {
      if (base < checkpoint.end &&
          !std::ranges::binary_search(log_.segments, base, {}, &Segment::base))
        TRY(remove_segment(base));
    }
    std::erase_if(bases_, [&](Offset base) { return base < checkpoint.end; });
    log_.epochs = EpochHistory(checkpoint.epochs);
    log_.producers = ProducerTable(checkpoint.producers);
    log_.transactions = TransactionIndex(checkpoint.transactions);
    log_.unread_from = checkpoint.unread_from;
    log_.flushed_end = checkpoint.end;
    return {};
  }

  // The mark is not synced, so it may be torn or old, and then only says less than is true.
  Result<> load_flush_mark() {
    if (!has_flush_mark_) return {};
    auto mark = TRY(read_checkpoint(location_.flush_mark()));
    // It is of no use for segments that compaction may have replaced since.
    if (mark) {
      std::erase_if(mark->segments, [&](const SegmentSummary& segment) {
        return segment.base < log_.compaction.rewritten_end;
      });
    }
    const auto is_cut = [&](const SegmentSummary& segment) {
      const auto next = bases_.upper_bound(segment.base);
      return next != bases_.end() && *next < segment.end;
    };
    if (mark && (!log_.segments.empty() || !bases_.empty()) &&
        std::ranges::none_of(mark->segments, is_cut)) {
      flushed_ = *mark;
      log_.marked_end = mark->end;
      const Offset first = log_.segments.empty() ? *bases_.begin() : log_.flushed_end;
      for (const SegmentSummary& segment : flushed_.segments) {
        if (segment.base >= first) bases_.insert(segment.base);
      }
      return {};
    }
    discard(location_.flush_mark());
    return {};
  }

  Result<> replay_tail() {
    if (!log_.segments.empty()) TRY(replay(*log_.segments.back()));
    for (const Offset base : bases_) {
      if (!log_.segments.empty() && base != log_.segments.back()->end()) {
        log_.repairs.push_back(
            fmt::format("dropped the segment at offset {}, as the log ends at {}", base,
                        log_.segments.back()->end()));
        TRY(remove_segment(base));
        continue;
      }
      log_.segments.push_back(
          std::make_unique<Segment>(files_, location_, SegmentSummary{.base = base, .end = base}));
      TRY(replay(*log_.segments.back()));
    }
    if (log_.segments.empty() || log_.segments.back()->end() >= flushed_.end) return {};
    log_.marked_end.reset();
    discard(location_.flush_mark());
    return {};
  }

  Result<> replay(Segment& segment) {
    // It has outlived a process, which does not mean that it is on disk. That goes for its size
    // too: with nothing to replay, it may still have been truncated since its last sync.
    segment.dirty = true;
    const auto file = TRY(segment.file().get(OpenMode::or_create));
    const auto flushed =
        std::ranges::find(flushed_.segments, segment.base(), &SegmentSummary::base);
    if (flushed != flushed_.segments.end() && flushed->end > segment.end() &&
        flushed->size > segment.size()) {
      TRY(replay_flushed(segment, *file, *flushed));
    }
    return replay_unflushed(segment, *file);
  }

  Result<> replay_flushed(Segment& segment, const File& file, const SegmentSummary& flushed) {
    log_.epochs = EpochHistory(flushed_.epochs);
    log_.epochs.truncate(flushed.end);
    BatchCursor cursor(file, segment.end_boundary(), flushed.size, 1 * mib);
    cursor.expect(flushed.end, log_.epochs);
    while (!cursor.at_end()) {
      const auto passed = TRY(cursor.step());
      if (const auto* batch = std::get_if<Batch>(&passed)) {
        note_batch(segment, *batch);
        continue;
      }
      reached(Mark::damage_kept_by_recovery);
      suspect(segment.base());
      if (!log_.unread_from) log_.unread_from = segment.end();
      log_.transactions.pause_at(segment.end());
      segment.pass_over_damage(cursor.here(), flushed);
      ++log_.bytes_since_checkpoint;
    }
    return {};
  }

  Result<> replay_unflushed(Segment& segment, File& file) {
    const std::uint64_t file_size = TRY(file.size());
    // After a failed fsync, the page cache goes on showing bytes that will never reach the disk.
    if (file_size > segment.size()) file.forget_cache(segment.size(), file_size - segment.size());
    BatchCursor cursor(file, segment.end_boundary(), std::min<std::uint64_t>(file_size, UINT32_MAX),
                       1 * mib);
    const auto next_base = bases_.upper_bound(segment.base());
    while (!cursor.at_end()) {
      // A truncation that a power cut has half undone.
      if (next_base != bases_.end() && segment.end() == *next_base) return segment.trim_file();
      const auto batch = cursor.checked_batch();
      // One sector that cannot be read may be a torn write. With more, it may be the whole disk,
      // and then cutting would destroy a log that is sound.
      if (!batch && !(met_bad_record_ ? is_damage(batch.error()) : is_unreadable(batch.error())))
        return std::unexpected(batch.error());
      if (!batch || !has_credible_epoch(batch->header, cursor)) {
        reached(Mark::torn_log_tail_cut);
        log_.repairs.push_back(fmt::format(
            "cut {} bytes from the segment at offset {}: {}", file_size - segment.size(),
            segment.base(),
            batch ? "its leader epoch is not the one on record" : batch.error().message));
        TRY(segment.trim_file());
        // Unlike a torn batch, this one could pass next time, if a power cut brought it back.
        return batch ? fatally(file.sync()) : Result<>{};
      }
      log_.epochs.note_batch(batch->header.leader_epoch, batch->header.base_offset);
      note_batch(segment, *batch);
      cursor.skip(batch->header);
    }
    return {};
  }

  bool has_credible_epoch(const BatchHeader& header, BatchCursor cursor) const {
    const auto verdict = log_.epoch_markers.judge({header.leader_epoch, header.base_offset},
                                                  log_.epochs.last_epoch());
    if (verdict != EpochMarkers::Verdict::unmarked) return verdict == EpochMarkers::Verdict::right;
    // Two batches do not rot alike.
    cursor.skip(header);
    const auto next = cursor.header();
    return next && next->leader_epoch == header.leader_epoch;
  }

  void note_batch(Segment& segment, const Batch& batch) {
    const BatchHeader& header = batch.header;
    const Timestamp now = options_.now;
    segment.note_batch(
        header, options_.index_interval,
        header.max_timestamp == no_timestamp ? now : std::min(now, header.max_timestamp));
    log_.producers.note_batch(header, now);
    log_.transactions.note_batch(batch, now);
    log_.producers_evicted += log_.producers.keep_within(options_.most_producers);
    log_.bytes_since_checkpoint += header.size;
  }

  // Only once all else has worked, so that a disk which fails every read loses nothing.
  void discard(std::string path) { discarded_.push_back(std::move(path)); }

  Result<> remove_segment(Offset base) {
    TRY(disk_.remove(location_.file(base, index_suffix)));
    return disk_.remove(location_.file(base, segment_suffix));
  }

  FileCache& files_;
  Disk& disk_;
  const LogLocation& location_;
  RecoveryOptions options_;
  std::set<Offset> bases_;  // Of the segments still to be replayed.
  LogCheckpoint flushed_;   // The mark of the last flush, if there is one.
  bool has_flush_mark_ = false;
  std::vector<SegmentSwap> swaps_;
  std::vector<std::string> discarded_;
  bool met_bad_record_ = false;
  LogContents log_;
};

}  // namespace

Result<LogContents> recover_log(FileCache& files, const LogLocation& location,
                                const RecoveryOptions& options) {
  return Recovery(files, location, options).run();
}

Result<> sync_names(Disk& disk, const std::string& directory) {
  Result<> synced = disk.sync_directory(directory);
  if (!synced && (is_missing(synced.error()) || is_out_of_descriptors(synced.error())))
    return synced;
  return fatally(std::move(synced));
}

Result<std::unique_ptr<Segment>> create_segment(FileCache& files, const LogLocation& location,
                                                Offset base) {
  auto segment =
      std::make_unique<Segment>(files, location, SegmentSummary{.base = base, .end = base});
  TRY(segment->file().get(OpenMode::emptied));
  return segment;
}

}  // namespace paceline
