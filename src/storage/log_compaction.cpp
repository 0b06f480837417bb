// The part of Log that plans compaction, takes in its results, and knows what it has removed.

#include "base/marks.h"
#include "storage/compaction_pass.h"
#include "storage/log.h"

namespace paceline {

// Only what is committed may displace a record, or a truncation or an abort could leave the key
// with neither.
std::span<const std::unique_ptr<Segment>> Log::compactable_segments(Timestamp now) const {
  const std::int64_t lag = settings_->compaction->least_lag_millis;
  const auto& segments = contents_.segments;
  const auto first_left_out =
      std::find_if(segments.begin(), std::prev(segments.end()), [&](const auto& segment) {
        const bool is_young = lag > 0 && !older_than(segment->summary().max_timestamp, now, lag);
        return segment->end() > stable_end() ||
               (is_young && segment->end() > compaction().clean_end);
      });
  return {segments.begin(), first_left_out};
}

Result<> Log::close_overdue_segment(Timestamp now) {
  const bool is_overdue =
      settings_->compaction && active().size() > 0 && first_segment_is_anchored() &&
      older_than(active().summary().first_write, now, settings_->compaction->most_lag_millis);
  return is_overdue ? roll() : Result<>{};
}

std::optional<double> Log::need_of_compaction(Timestamp now, Offset purge_limit) const {
  if (!settings_->compaction || is_damaged() || transactions().unread_from()) return std::nullopt;
  const CompactionState& state = compaction();
  double size = 0;
  double dirty = 0;
  bool is_due =
      state.next_purge != no_timestamp && state.next_purge <= now && purge_limit >= state.clean_end;
  for (const auto& segment : compactable_segments(now)) {
    size += segment->size();
    if (segment->end() <= state.clean_end) continue;
    dirty += segment->size();
    // A pass that ran out of memory stopped inside it.
    is_due |=
        segment->base() < state.clean_end ||
        older_than(segment->summary().first_write, now, settings_->compaction->most_lag_millis);
  }
  if (size == 0 ||
      !(is_due || (dirty > 0 && dirty / size >= settings_->compaction->least_dirty_ratio)))
    return std::nullopt;
  return dirty / size;
}

std::optional<CompactionPlan> Log::plan_compaction(Timestamp now) {
  CompactionPlan plan{.location = location_,
                      .clean_end = compaction().clean_end,
                      .now = now,
                      .tombstone_millis = settings_->compaction->tombstone_millis,
                      .segment_size = settings_->batch_rules.segment_size,
                      .index_interval = settings_->index_interval};
  // Recovery replays what follows the checkpoint, and a power cut may take it.
  for (const auto& segment : compactable_segments(now)) {
    if (segment->end() <= committed_checkpoint()) {
      plan.segments.push_back(files_of(*segment));
    } else {
      needs_checkpoint_ |= segment->end() > last_checkpoint();
    }
  }
  ProducerTable committed = contents_.producers;
  if (plan.segments.empty() || plan.segments.back().summary.end < plan.clean_end ||
      !committed.rewind(committed_))
    return std::nullopt;
  for (const ProducerEntry& producer : committed.entries()) {
    plan.producers.insert(producer.id);
    for (const RecentBatch& batch : producer.batches) plan.recent_batches.insert(batch.base_offset);
  }
  for (const AbortedTransaction& aborted :
       transactions().aborted_between(start(), plan.segments.back().summary.end))
    plan.aborted.emplace(std::pair{aborted.producer, aborted.marker}, aborted.first);
  return plan;
}

Result<> Log::record(const CompactionState& next) {
  CompactionState& state = contents_.compaction;
  if (next == state) return {};
  if (next == CompactionState{}) {
    TRY(disk().remove(state.path(location_)));
  } else if (state == CompactionState{}) {
    TRY(disk().open(next.path(location_), OpenMode::or_create));
  } else {
    TRY(disk().rename(state.path(location_), next.path(location_)));
  }
  state = next;
  directory_dirty_ = true;
  return {};
}

Result<> Log::record_durably(const CompactionState& next) {
  if (next == compaction()) return {};
  TRY(record(next));
  return fatally(sync_names(disk(), location_.directory()));
}

Result<Log::UnlinkedFiles> Log::prepare_swap(const CompactedSegment& compacted) {
  CompactionState next = compaction();
  next.rewritten_end = std::max(next.rewritten_end, compacted.summary.end);
  next.purged_end = std::max(next.purged_end, compacted.purged_end);
  TRY(record(next));
  // An older checkpoint may end in the middle of the new segment.
  UnlinkedFiles unlinked;
  auto& checkpoints = contents_.checkpoints;
  for (; checkpoints.front() < compacted.summary.end; checkpoints.erase(checkpoints.begin())) {
    const std::string path = location_.file(checkpoints.front(), checkpoint_suffix);
    hold_open(path, unlinked);
    TRY(disk().remove(path));
  }
  return unlinked;
}

// The new segment is read from here on, so that nothing needs the old ones while they go.
Result<> Log::swap_in(const CompactedSegment& compacted) {
  const SegmentSummary& summary = compacted.summary;
  auto& segments = contents_.segments;
  const auto first = std::ranges::lower_bound(segments, summary.base, {}, &Segment::base);
  const auto last = std::ranges::lower_bound(segments, summary.end, {}, &Segment::base);
  INVARIANT(!swap_ && last != segments.end() && (*first)->base() == summary.base &&
                (*last)->base() == summary.end,
            "the segments from {} to {} changed while they were compacted", summary.base,
            summary.end);
  uncut_.renew();
  TRY(call_off_expiry());
  SegmentSwap files{summary.base, summary.end};
  for (auto old = first; old != last; ++old) {
    files.replaced.push_back((*old)->base());
    suspect_indexes_.erase((*old)->base());
  }
  TRY(files.begin(disk(), location_));
  auto segment = std::make_unique<Segment>(files_, location_, summary);
  segment->set_paths(files.path(location_), SegmentSwap::draft_index_path(location_));
  segments.insert(segments.erase(first, last), std::move(segment));
  swap_ = {std::move(files)};
  // So a checkpoint that describes the new segment is only written once the swap's name is safe.
  directory_dirty_ = true;
  ++contents_.bytes_since_checkpoint;
  reached(Mark::segments_compacted);
  return {};
}

Result<Log::UnlinkedFiles> Log::continue_swap() {
  using Stage = OngoingSwap::Stage;
  INVARIANT(swap_, "no swap has begun");
  const SegmentSwap& files = swap_->files;
  const std::string own_path = location_.file(files.base, segment_suffix);
  const std::string own_index_path = location_.file(files.base, index_suffix);
  UnlinkedFiles unlinked;
  switch (swap_->stage) {
    case Stage::begun:
      for (const Offset old : files.replaced) {
        if (old != files.base) hold_open(location_.file(old, segment_suffix), unlinked);
        hold_open(location_.file(old, index_suffix), unlinked);
      }
      TRY(files.remove_replaced(disk(), location_));
      swap_->stage = Stage::replaced_removed;
      break;
    case Stage::replaced_removed: {
      Segment& segment = segment_at(files.base);
      uncut_.renew();
      hold_open(own_path, unlinked);
      TRY(files.take_segment_name(disk(), location_));
      // If this fails, the first look-up has the index rebuilt.
      if (segment.summary().indexed > 0)
        std::ignore = disk().rename(segment.index_path(), own_index_path);
      segment.set_paths(own_path, own_index_path);
      directory_dirty_ = needs_checkpoint_ = true;
      ++contents_.bytes_since_checkpoint;
      swap_->stage = Stage::named;
      break;
    }
    case Stage::named:
      swap_.reset();
      break;
  }
  return unlinked;
}

Result<> Log::finish_swap() {
  while (is_swapping()) {
    TRY(sync_names(disk(), location_.directory()));
    TRY(continue_swap());
  }
  return {};
}

// Not synced: a pass that a power cut has undone the record of is only made again.
Result<> Log::finish_compaction(Offset clean_end, Timestamp next_purge) {
  Result<> recorded =
      record({clean_end, compaction().rewritten_end, compaction().purged_end, next_purge});
  // Their markers may go next, and a consumer told of them would then drop later transactions too.
  contents_.transactions.forget_aborted_before(compaction().clean_end);
  return recorded;
}

bool Log::has_missed_tombstones(Offset leaders_purged_end) const {
  return start() < end() && std::max(end(), compaction().purged_end) < leaders_purged_end;
}

bool Log::was_compacted_across(Offset offset) const {
  const CompactionState& state = compaction();
  return start() < std::min(offset, state.rewritten_end) &&
         offset < std::min(end(), std::max({committed_, state.rewritten_end, state.clean_end}));
}

Result<> Log::note_source(Offset rewritten_end, Offset purged_end) {
  CompactionState next = compaction();
  if (end() < rewritten_end) next.rewritten_end = std::max(next.rewritten_end, rewritten_end);
  // What comes from now on is only as free of deleted records as that source is.
  if (end() < std::max(purged_end, next.purged_end))
    next.purged_end = std::max(purged_end, std::min(next.purged_end, end()));
  return record_durably(next);
}

}  // namespace paceline
