#include "storage/log.h"

#include <ranges>

#include "base/marks.h"
#include "storage/sealed_file.h"
#include "storage/stray_logs.h"

namespace paceline {
namespace {

// Copying this much costs less than a sendfile, which also ends the packet and wakes the follower.
constexpr std::size_t largest_write_kept_in_memory = 128 * kib;

// A directory of this name without our marker holds records that we can neither adopt nor delete.
Result<> set_aside_stranger(Disk& disk, const LogLocation& location) {
  const auto entries = disk.list(location.directory());
  if (!entries) return is_missing(entries.error()) ? Result<>{} : std::unexpected(entries.error());
  if (entries->empty() || disk.open(location.topic_marker(), OpenMode::existing)) return {};
  TRY(set_aside_log(disk, location));
  return {};
}

}  // namespace

Result<std::unique_ptr<Log>> Log::create(FileCache& files, LogLocation location, Settings settings,
                                         Timestamp now, std::size_t most_producers) {
  TRY(set_aside_stranger(files.disk(), location));
  TRY(files.disk().make_directory(location.directory()));
  TRY(files.disk().open(location.topic_marker(), OpenMode::or_create));
  return open(files, std::move(location), std::move(settings), now, most_producers);
}

Result<std::unique_ptr<Log>> Log::open(FileCache& files, LogLocation location, Settings settings,
                                       Timestamp now, std::size_t most_producers) {
  LogContents contents =
      TRY(recover_log(files, location, {settings->index_interval, most_producers, now}));
  auto log = std::make_unique<Log>(files, std::move(location), std::move(settings),
                                   std::move(contents), most_producers);
  // What the checkpoint could not read may have been mended since.
  const LogContents& found = log->contents_;
  if (found.unread_from && found.unread_from < found.flushed_end) TRY(log->replay_producers(now));
  TRY(log->call_off_expiry());
  log->fit_transactions_to_files();
  TRY(log->drop_vanished_tail(now));
  return log;
}

Log::Log(FileCache& files, LogLocation location, Settings settings, LogContents contents,
         std::size_t most_producers)
    : files_(files),
      location_(std::move(location)),
      settings_(std::move(settings)),
      contents_(std::move(contents)),
      most_producers_(most_producers),
      flush_mark_(files, location_.flush_mark()) {}

SegmentFiles Log::files_of(const Segment& segment) const {
  return {segment.path(), segment.index_path(), segment.summary(),
          contents_.epochs.between(segment.base(), segment.end())};
}

Segment& Log::segment_at(Offset offset) const {
  INVARIANT(offset >= start() && staged_.empty(), "offset {} is not in the log", offset);
  return **std::prev(std::ranges::upper_bound(contents_.segments, offset, {}, &Segment::base));
}

void Log::stage(Batch batch, Timestamp now) {
  INVARIANT(batch.header.base_offset == end() && staged_.size() < most_staged,
            "staging offset {} at the end {}", batch.header.base_offset, end());
  contents_.epochs.note_batch(batch.header.leader_epoch, batch.header.base_offset);
  contents_.producers.note_batch(batch.header, now);
  contents_.transactions.note_batch(batch, now);
  staged_.push_back(std::move(batch));
}

Result<> Log::write_staged(Timestamp now) {
  if (staged_.empty()) return {};
  const std::uint64_t bytes_before = contents_.bytes_since_checkpoint;
  Result<> written = write_to_segments(now);
  const bool is_small =
      contents_.bytes_since_checkpoint - bytes_before < largest_write_kept_in_memory;
  just_written_.clear();
  if (written && is_small) just_written_.swap(staged_);
  staged_.clear();
  if (!written) {
    discard_staged();
    // Whole batches in that tail would be taken for records at the next start.
    has_torn_tail_ = !active().trim_file();
  }
  return written;
}

std::size_t Log::staged_bytes() const {
  std::size_t bytes = 0;
  for (const Batch& batch : staged_) bytes += batch.bytes.size();
  return bytes;
}

void Log::discard_staged() {
  staged_.clear();
  contents_.epochs.truncate(end());
  const bool rewound = contents_.producers.rewind(end()) && contents_.transactions.rewind(end());
  INVARIANT(rewound, "more was staged than the producer table can undo");
}

Result<> Log::write_to_segments(Timestamp now) {
  if (has_torn_tail_) TRY(active().trim_file());
  has_torn_tail_ = false;
  const auto renamed = contents_.epoch_markers.align_with(contents_.epochs, disk(), location_);
  directory_dirty_ |= renamed.value_or(true);
  TRY(renamed);
  for (std::span<const Batch> left = staged_; !left.empty();) {
    const std::size_t count = how_many_fit(left, now);
    if (count == 0) {
      TRY(roll());
      continue;
    }
    const std::uint32_t size_before = active().size();
    TRY(active().append(left.first(count), settings_->index_interval,
                        settings_->batch_rules.segment_size, now));
    contents_.bytes_since_checkpoint += active().size() - size_before;
    left = left.subspan(count);
  }
  return {};
}

std::size_t Log::how_many_fit(std::span<const Batch> batches, Timestamp now) const {
  std::size_t size = active().size();
  if (size > 0 && older_than(active().summary().first_write, now, settings_->segment_millis))
    return 0;
  std::size_t count = 0;
  for (const Batch& batch : batches) {
    // A follower must take what its leader took, even if its own segments are smaller.
    if (size > 0 && size + batch.bytes.size() > settings_->batch_rules.segment_size) break;
    size += batch.bytes.size();
    ++count;
  }
  return count;
}

// If a power cut kept only a second segment's name, the first would seem to have expired.
bool Log::first_segment_is_anchored() const {
  return contents_.segments.size() > 1 || contents_.flushed_end > start() ||
         synced_names_version_ > 0;
}

Result<> Log::anchor_first_segment() {
  return first_segment_is_anchored() ? Result<>{} : sync_names(disk(), location_.directory());
}

Result<> Log::roll() {
  TRY(has_torn_tail_ ? active().trim_file() : active().release_reserved());
  active().save_index();
  TRY(anchor_first_segment());
  const Offset kept = expiring_end_.value_or(start());
  if (!contents_.start_marker &&
      disk().open(location_.file(kept, start_marker_suffix), OpenMode::or_create))
    contents_.start_marker = kept;
  const std::uint32_t last_size = active().size();
  contents_.segments.push_back(TRY(create_segment(files_, location_, active().end())));
  active().likely_size = last_size;
  directory_dirty_ = needs_checkpoint_ = true;
  return {};
}

Result<> Log::remove_files_of(Segment& segment) {
  segment.file().close();
  directory_dirty_ = true;
  suspect_indexes_.erase(segment.base());
  if (contents_.damage.erase(segment.base()) > 0)
    TRY(disk().remove(location_.file(segment.base(), damage_marker_suffix)));
  TRY(disk().remove(location_.file(segment.base(), index_suffix)));
  return disk().remove(segment.file().path());
}

std::optional<Offset> Log::recorded_flush_end() const {
  if (contents_.checkpoints.empty()) return contents_.marked_end;
  return std::max(contents_.checkpoints.back(), contents_.marked_end.value_or(Offset{}));
}

Result<> Log::retract_flushes_above(Offset offset) {
  auto& checkpoints = contents_.checkpoints;
  if (recorded_flush_end() <= offset) return {};
  if (std::exchange(contents_.marked_end, std::nullopt)) {
    flush_mark_.close();
    TRY(disk().remove(flush_mark_.path()));
  }
  // Retention's last removals must not be undone once no checkpoint stands for them.
  const auto oldest_of_use = std::ranges::lower_bound(checkpoints, start());
  if (start() > Offset{0} && oldest_of_use != checkpoints.end() && *oldest_of_use > offset)
    TRY(sync_names(disk(), location_.directory()));
  needs_checkpoint_ = true;  // The mark that takes their place is not synced.
  for (; !checkpoints.empty() && checkpoints.back() > offset; checkpoints.pop_back()) {
    TRY(disk().remove(location_.file(checkpoints.back(), checkpoint_suffix)));
  }
  // One that came back after a power cut would describe records that are no longer these.
  return sync_names(disk(), location_.directory());
}

Result<> Log::begin_cut(Offset from) {
  ++generation_;
  uncut_.renew();
  release_buffers();
  if (swap_ && from < swap_->files.end) TRY(finish_swap());
  return call_off_expiry();
}

// A socket may still be sending the bytes that are cut here, straight from the page cache. So they
// are never overwritten: what follows goes to a new file. The socket then sees the old bytes,
// zeroes or an early end, and never other records with valid checksums.
Result<> Log::truncate(Offset offset, Timestamp now) {
  if (offset >= end()) return {};
  if (offset < start()) return restart_at(offset, std::nullopt);
  TRY(begin_cut(offset));
  Segment& holder = segment_at(offset);
  holder.cool_all();
  // By name, so that a file which has been deleted becomes a hole like any other.
  holder.file().close();
  TRY(holder.file().get(OpenMode::or_create));
  const Found found = TRY(find_by_offset(disk(), files_of(holder), offset));
  // Cutting below a hole would give up offsets that may be committed. How much of the hole they
  // fill shows only when it is repaired, so until then all of its bytes stay.
  const Boundary cut =
      found.hole ? Boundary{offset, found.hole->to.position, holder.summary().max_timestamp}
                 : found.start;
  offset = cut.offset;
  const bool was_flushed = recorded_flush_end() > offset;
  TRY(retract_flushes_above(offset));
  if (CompactionState state = compaction(); state.clean_end > offset) {
    state.clean_end = offset;
    TRY(record_durably(state));
  }
  TRY(anchor_first_segment());

  // Recovery ends each segment where the next begins, so the new file's name makes the cut durable,
  // without waiting for a segment's worth of data to be flushed. If a power cut could bring the old
  // tail back, its epoch could outrank the records that we go on to acknowledge.
  const std::string path = location_.file(offset, segment_suffix);
  TRY(disk().open(path + std::string{temporary_suffix}, OpenMode::emptied));
  TRY(disk().rename(path + std::string{temporary_suffix}, path));
  TRY(sync_names(disk(), location_.directory()));

  auto& segments = contents_.segments;
  const bool removes_files = active().base() > offset;
  for (; active().base() > offset; segments.pop_back()) TRY(remove_files_of(active()));
  if (removes_files) TRY(sync_names(disk(), location_.directory()));
  if (active().base() == offset) {
    TRY(disk().remove(location_.file(offset, index_suffix)));
    segments.pop_back();
  } else {
    TRY(active().truncate(cut));
    if (found.hole) suspect_damage(offset - 1);
  }
  segments.push_back(TRY(create_segment(files_, location_, offset)));

  cut_damage_at(cut);
  if (contents_.unread_from >= offset) contents_.unread_from.reset();
  has_torn_tail_ = false;
  committed_ = std::min(committed_, offset);
  contents_.flushed_end = std::min(contents_.flushed_end, offset);
  contents_.bytes_since_checkpoint = std::max<std::uint64_t>(contents_.bytes_since_checkpoint, 1);
  contents_.epochs.truncate(offset);
  // Or recovery would take damage in what is left for a torn write, and cut the log there.
  if (was_flushed) leave_flush_mark(flush_mark(), offset);
  if (!contents_.transactions.rewind(offset)) reload_transactions();
  if (!contents_.producers.rewind(offset)) {
    reached(Mark::producer_state_replayed_on_truncation);
    TRY(replay_producers(now));
  }
  return {};
}

// From the newest checkpoint, which lies at or below the log's end by now.
Result<> Log::replay_producers(Timestamp now) {
  ProducerTable& producers = contents_.producers = {};
  contents_.unread_from.reset();
  Offset from = start();
  Offset checkpoint_end = start();
  // If one is damaged, the one before it still knows the producers whose records have expired.
  for (const Offset name : std::views::reverse(contents_.checkpoints)) {
    const auto checkpoint =
        read_sealed<LogCheckpoint>(disk(), location_.file(name, checkpoint_suffix));
    if (!checkpoint) continue;
    producers = ProducerTable(checkpoint->producers);
    checkpoint_end = checkpoint->end;
    from =
        std::max(from, std::min(checkpoint_end, checkpoint->unread_from.value_or(checkpoint_end)));
    break;
  }
  while (from < end()) {
    const SegmentFiles segment = files_at(from);
    const auto file = TRY(disk().open(segment.log_path, OpenMode::or_create));
    const Boundary first = TRY(find_by_offset(disk(), segment, from)).start;
    for (BatchCursor cursor = segment.cursor(*file, first, 256 * kib); !cursor.at_end();) {
      const auto passed = TRY(cursor.step());
      const auto* batch = std::get_if<Batch>(&passed);
      if (batch == nullptr) {
        const Offset hole = std::get<Hole>(passed).from.offset;
        suspect_damage(hole);
        if (!contents_.unread_from) contents_.unread_from = hole;
        continue;
      }
      contents_.transactions.note_sighting(batch->header);
      if (batch->header.base_offset < checkpoint_end) {
        producers.note_repaired_batch(batch->header, now);
      } else {
        producers.note_batch(batch->header, now);
      }
      contents_.producers_evicted += producers.keep_within(most_producers_);
    }
    from = segment.summary.end;
  }
  return {};
}

Result<> Log::restart_at(Offset offset, std::optional<LeaderEpoch> epoch_before) {
  TRY(begin_cut(start()));
  TRY(move_start_marker(std::nullopt));
  TRY(retract_flushes_above(Offset{-1}));
  // One that outlived this would be taken for the epoch before the new start.
  if (TRY(contents_.epoch_markers.align_with({}, disk(), location_)))
    TRY(sync_names(disk(), location_.directory()));
  // Newest first, so that a crash half way leaves a prefix of the old log.
  auto& segments = contents_.segments;
  for (const bool has_several = segments.size() > 1; !segments.empty(); segments.pop_back()) {
    // A log that a power cut left without only its first segment would look trimmed by retention.
    if (has_several && segments.size() == 1) TRY(sync_names(disk(), location_.directory()));
    TRY(remove_files_of(active()));
  }
  if (compaction() != CompactionState{}) {
    TRY(sync_names(disk(), location_.directory()));
    TRY(record_durably({}));
  }
  contents_ = {.flushed_end = offset, .bytes_since_checkpoint = 1};
  contents_.segments.push_back(TRY(create_segment(files_, location_, offset)));
  if (epoch_before) contents_.epochs.note_batch(*epoch_before, offset - 1);
  committed_ = offset;
  has_torn_tail_ = false;
  TRY(contents_.epoch_markers.align_with(contents_.epochs, disk(), location_));
  // The log now counts as flushed up to there, though even its directory may be new.
  TRY(sync_names(disk(), location_.root));
  return sync_names(disk(), location_.directory());
}

Result<LogSlice> Log::read_hot(const ReadBounds& bounds) {
  if (!just_written_.empty() && bounds.from == just_written_.front().header.base_offset &&
      bounds.limit == end() && bounds.max_bytes >= largest_write_kept_in_memory) {
    LogSlice slice{.end = end()};
    for (const Batch& batch : just_written_) slice.records.append(batch.bytes);
    return slice;
  }
  return segment_at(bounds.from).read_hot(bounds);
}

std::optional<SegmentFiles> Log::files_at(Timestamp time, Offset from) const {
  for (const auto& segment : contents_.segments) {
    if (segment->end() > from && segment->summary().max_timestamp >= time)
      return files_of(*segment);
  }
  return std::nullopt;
}

std::uint64_t Log::size() const {
  std::uint64_t bytes = 0;
  for (const auto& segment : contents_.segments) bytes += segment->size();
  return bytes;
}

std::uint64_t Log::approximate_size_from(Offset offset) const {
  double bytes = 0;
  for (const auto& segment : std::views::reverse(contents_.segments)) {
    if (segment->end() <= offset) break;
    const auto records =
        static_cast<double>(std::max<std::int64_t>(segment->end() - segment->base(), 1));
    bytes +=
        segment->size() * std::min(static_cast<double>(segment->end() - offset) / records, 1.0);
  }
  return static_cast<std::uint64_t>(bytes);
}

Timestamp Log::max_timestamp() const {
  Timestamp newest = no_timestamp;
  for (const auto& segment : contents_.segments)
    newest = std::max(newest, segment->summary().max_timestamp);
  return newest;
}

}  // namespace paceline
