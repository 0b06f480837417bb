// The part of Log that plans compaction, takes in its results, and knows what it has removed.

#include "base/marks.h"
#include "storage/compaction_pass.h"
#include "storage/log.h"
#include "storage/segment_swap.h"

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
      settings_->compaction && active().size() > 0 &&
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
  return fatally(sync_names(disk(), location_.directory()));
}

Result<> Log::prepare_swap(const CompactedSegment& compacted) {
  CompactionState next = compaction();
  next.rewritten_end = std::max(next.rewritten_end, compacted.summary.end);
  next.purged_end = std::max(next.purged_end, compacted.purged_end);
  TRY(record(next));
  // An older checkpoint may end in the middle of the new segment. The newer one's name must be safe
  // before it goes.
  auto& checkpoints = contents_.checkpoints;
  if (checkpoints.front() >= compacted.summary.end) return {};
  TRY(sync_names(disk(), location_.directory()));
  for (; checkpoints.front() < compacted.summary.end; checkpoints.erase(checkpoints.begin()))
    TRY(disk().remove(location_.file(checkpoints.front(), checkpoint_suffix)));
  return fatally(sync_names(disk(), location_.directory()));
}

Result<Log::UnlinkedFiles> Log::swap_in(const CompactedSegment& compacted) {
  SegmentSummary summary = compacted.summary;
  auto& segments = contents_.segments;
  const auto first = std::ranges::lower_bound(segments, summary.base, {}, &Segment::base);
  const auto last = std::ranges::lower_bound(segments, summary.end, {}, &Segment::base);
  INVARIANT(
      last != segments.end() && (*first)->base() == summary.base && (*last)->base() == summary.end,
      "the segments from {} to {} changed while they were compacted", summary.base, summary.end);
  uncut_.renew();
  TRY(call_off_expiry());
  std::vector<Offset> replaced;
  UnlinkedFiles unlinked;
  for (auto segment = first; segment != last; ++segment) {
    hold_open(**segment, unlinked);
    replaced.push_back((*segment)->base());
    suspect_indexes_.erase((*segment)->base());
  }
  const SegmentSwap swap{summary.base, summary.end};
  TRY(swap.begin(disk(), location_));
  TRY(swap.finish(disk(), location_, replaced));
  if (summary.indexed > 0 && !disk().rename(SegmentSwap::draft_index_path(location_),
                                            location_.file(summary.base, index_suffix)))
    summary.indexed = 0;
  segments.insert(segments.erase(first, last),
                  std::make_unique<Segment>(files_, location_, summary));
  directory_dirty_ = needs_checkpoint_ = true;
  ++contents_.bytes_since_checkpoint;
  reached(Mark::segments_compacted);
  return unlinked;
}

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

Result<> Log::note_source(Offset rewritten_end, Offset purged_end) {
  CompactionState next = compaction();
  if (end() < rewritten_end) next.rewritten_end = std::max(next.rewritten_end, rewritten_end);
  // What comes from now on is only as free of deleted records as that source is.
  if (end() < std::max(purged_end, next.purged_end))
    next.purged_end = std::max(purged_end, std::min(next.purged_end, end()));
  return record(next);
}

}  // namespace paceline
