// The part of Log that deletes its oldest segments.

#include "base/marks.h"
#include "storage/log.h"

namespace paceline {

std::size_t Log::expired_segments(Timestamp now) const {
  std::uint64_t size = this->size();
  std::size_t count = 0;
  for (const auto& segment : contents_.segments) {
    const SegmentSummary& summary = segment->summary();
    const Timestamp newest =
        summary.max_timestamp == no_timestamp ? summary.first_write : summary.max_timestamp;
    const bool too_old =
        settings_->retention_millis && older_than(newest, now, *settings_->retention_millis);
    const bool too_much =
        settings_->retention_bytes && size - summary.size >= *settings_->retention_bytes;
    // A swap that recovery finished would bring it back.
    const bool is_being_swapped = swap_ && swap_->files.base == summary.base;
    if (summary.size == 0 || summary.end > committed_ || is_being_swapped ||
        !(too_old || too_much || summary.end <= deleted_below_))
      break;
    size -= summary.size;
    ++count;
  }
  return count;
}

Result<Log::Expiry> Log::apply_retention(Timestamp now, bool without_checkpoint) {
  Expiry expiry;
  if (is_expiring() && !needs_name_sync()) expiry.unlinked = TRY(remove_marked_segments());
  if (is_expiring()) return expiry;

  // Producers and epochs are rebuilt from a checkpoint and the records after it.
  const auto expired = std::span{contents_.segments}.first(expired_segments(now));
  const auto covered = static_cast<std::size_t>(std::ranges::count_if(
      expired, [&](const auto& segment) { return segment->end() <= committed_checkpoint(); }));
  expiry.needs_checkpoint = covered < expired.size();
  if (covered > 0) {
    TRY(mark_for_removal(covered));
  } else if (expiry.needs_checkpoint && without_checkpoint) {
    reached(Mark::retention_without_checkpoint);
    TRY(mark_for_removal(1));
  }
  return expiry;
}

// A power cut may undo any of the removals since the last sync, and so leave a gap. Recovery closes
// one that lies below both the marker and a checkpoint, and would take any other for damage. So
// where either is lacking, each segment gets a sync of its own.
Result<> Log::mark_for_removal(std::size_t count) {
  const auto& segments = contents_.segments;
  // The next segment's name is all that will remember the offset. It is made last, since a full
  // disk may refuse it until the others have gone.
  if (segments.size() == 1) TRY(roll());
  TRY(move_start_marker(segments[std::min(count, segments.size() - 1)]->base()));
  expiring_end_ = contents_.start_marker.value_or(segments.front()->end());
  ++names_version_;
  return {};
}

Result<Log::UnlinkedFiles> Log::remove_marked_segments() {
  auto& segments = contents_.segments;
  UnlinkedFiles unlinked;
  // Their files take descriptors until the pool has freed them.
  constexpr int most_at_once = 2;
  for (int count = 0; count < most_at_once && start() < expiring_end_; ++count) {
    hold_open(*segments.front(), unlinked);
    TRY(remove_files_of(*segments.front()));
    segments.erase(segments.begin());
    contents_.epochs.forget_before(start());
    contents_.transactions.forget_aborted_before(start());
    reached(Mark::segment_expired);
  }
  if (start() == expiring_end_) expiring_end_.reset();
  return unlinked;
}

// Or recovery would remove what comes to lie below the marker, and take its loss for no damage.
Result<> Log::call_off_expiry() {
  expiring_end_.reset();
  return contents_.start_marker > start() ? move_start_marker(start()) : Result<>{};
}

// With no marker, recovery takes any missing start for retention's work, which is always safe.
Result<> Log::move_start_marker(std::optional<Offset> start) {
  if (!contents_.start_marker) return {};
  const std::string path = location_.file(*contents_.start_marker, start_marker_suffix);
  if (!start || !disk().rename(path, location_.file(*start, start_marker_suffix))) {
    // The removals that it stands for must not be undone without it.
    TRY(sync_names(disk(), location_.directory()));
    TRY(disk().remove(path));
    start.reset();
  }
  contents_.start_marker = start;
  return {};
}

bool Log::needs_name_sync() const {
  // In good time, or the first roll would have to do it on the shard.
  if (!first_segment_is_anchored()) {
    const bool may_roll_for_age =
        settings_->compaction || settings_->segment_millis < to_millis(24h);
    return active().size() > (may_roll_for_age ? 0 : settings_->batch_rules.segment_size / 4);
  }
  return is_expiring() && synced_names_version_ < names_version_;
}

}  // namespace paceline
