#include "storage/log_recovery.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "storage/sealed_file.h"

namespace paceline {
namespace {

class Recovery {
 public:
  Recovery(FileCache& files, const LogLocation& location, std::size_t index_interval, Timestamp now)
      : files_(files),
        disk_(files.disk()),
        location_(location),
        index_interval_(index_interval),
        now_(now) {}

  Result<LogContents> run() && {
    TRY(list_files());
    TRY(restore_newest_checkpoint());
    TRY(replay_tail());
    if (log_.segments.empty())
      log_.segments.push_back(TRY(create_segment(files_, location_, Offset{0})));
    const Offset start = log_.segments.front()->base();
    log_.flushed_end = std::max(log_.flushed_end, start);
    log_.epochs.forget_before(start);
    // Or a power cut could bring back a file that no longer fits what is written from now on.
    if (!log_.repairs.empty()) TRY(disk_.sync_directory(location_.directory()));
    return std::move(log_);
  }

 private:
  Result<> list_files() {
    for (const DirectoryEntry& entry : TRY(disk_.list(location_.directory()))) {
      if (const auto base = offset_in_name(entry.name, segment_suffix)) bases_.push_back(*base);
      if (const auto end = offset_in_name(entry.name, checkpoint_suffix))
        log_.checkpoints.push_back(*end);
      if (entry.name.ends_with(temporary_suffix))
        TRY(disk_.remove(location_.directory() + "/" + entry.name));
    }
    return {};
  }

  Result<> restore_newest_checkpoint() {
    for (; !log_.checkpoints.empty(); log_.checkpoints.pop_back()) {
      const std::string path = location_.file(log_.checkpoints.back(), checkpoint_suffix);
      const auto checkpoint = read_sealed<LogCheckpoint>(disk_, path);
      // An error with a code is the system's, or says that the format is newer. It is not damage.
      if (!checkpoint && checkpoint.error().code != std::errc{})
        return std::unexpected(checkpoint.error());
      if (checkpoint && TRY(agrees_with_files(*checkpoint))) return restore(*checkpoint);
      log_.repairs.push_back(
          checkpoint
              ? fmt::format("the segments no longer hold all that was flushed up to offset {}",
                            checkpoint->end)
              : checkpoint.error().message);
      TRY(disk_.remove(path));
    }
    return {};
  }

  // Retention may have deleted its first segments since, or even all of them.
  Result<bool> agrees_with_files(const LogCheckpoint& checkpoint) {
    if (checkpoint.topic != location_.id.topic) return false;
    bool any_present = false;
    for (const SegmentSummary& segment : checkpoint.segments) {
      if (!std::ranges::binary_search(bases_, segment.base)) {
        if (any_present) return false;
        continue;
      }
      any_present = true;
      const auto file =
          TRY(disk_.open(location_.file(segment.base, segment_suffix), OpenMode::existing));
      if (TRY(file->size()) < segment.size) return false;
    }
    return any_present || contains(bases_, checkpoint.end);
  }

  Result<> restore(const LogCheckpoint& checkpoint) {
    for (const SegmentSummary& segment : checkpoint.segments) {
      if (std::ranges::binary_search(bases_, segment.base)) {
        log_.segments.push_back(std::make_unique<Segment>(files_, location_, segment));
      }
    }
    // Anything older was deleted by retention, and a power cut has brought it back.
    const Offset start = log_.segments.empty() ? checkpoint.end : log_.segments.front()->base();
    for (const Offset base : bases_) {
      if (base < start) TRY(remove_segment(base));
    }
    std::erase_if(bases_, [&](Offset base) { return base < checkpoint.end; });
    log_.epochs = EpochHistory(checkpoint.epochs);
    log_.producers = ProducerTable(checkpoint.producers);
    log_.flushed_end = checkpoint.end;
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
    return {};
  }

  Result<> replay(Segment& segment) {
    // It has outlived a process, which does not mean that it is on disk. That goes for its size
    // too: with nothing to replay, it may still have been truncated since its last sync.
    segment.dirty = true;
    const auto file = TRY(segment.file().get());
    const std::uint64_t file_size = TRY(file->size());
    BatchCursor cursor(*file, segment.end_boundary(), file_size, 1 * mib);
    const auto next_base = std::ranges::upper_bound(bases_, segment.base());
    while (!cursor.at_end()) {
      // A truncation that a power cut has half undone.
      if (next_base != bases_.end() && segment.end() == *next_base) return segment.trim_file();
      const auto batch = cursor.checked_batch();
      if (!batch && !is_damage(batch.error())) return std::unexpected(batch.error());
      if (!batch || batch->header.leader_epoch < log_.epochs.last_epoch()) {
        reached(Mark::torn_log_tail_cut);
        log_.repairs.push_back(fmt::format(
            "cut {} bytes from the segment at offset {}: {}", file_size - segment.size(),
            segment.base(), batch ? "its leader epoch goes backwards" : batch.error().message));
        TRY(segment.trim_file());
        break;
      }
      const BatchHeader& header = batch->header;
      segment.note_batch(
          header, index_interval_,
          header.max_timestamp == no_timestamp ? now_ : std::min(now_, header.max_timestamp));
      log_.epochs.note_batch(header.leader_epoch, header.base_offset);
      log_.producers.note_batch(header, now_);
      log_.bytes_since_checkpoint += header.size;
      cursor.skip(header);
    }
    return {};
  }

  Result<> remove_segment(Offset base) {
    TRY(disk_.remove(location_.file(base, index_suffix)));
    return disk_.remove(location_.file(base, segment_suffix));
  }

  FileCache& files_;
  Disk& disk_;
  const LogLocation& location_;
  std::size_t index_interval_;
  Timestamp now_;
  std::vector<Offset> bases_;  // Of the segments still to be replayed.
  LogContents log_;
};

}  // namespace

Result<LogContents> recover_log(FileCache& files, const LogLocation& location,
                                std::size_t index_interval, Timestamp now) {
  return Recovery(files, location, index_interval, now).run();
}

Result<std::unique_ptr<Segment>> create_segment(FileCache& files, const LogLocation& location,
                                                Offset base) {
  auto segment =
      std::make_unique<Segment>(files, location, SegmentSummary{.base = base, .end = base});
  TRY(segment->file().get(OpenMode::emptied));
  return segment;
}

}  // namespace paceline
