// The part of Log that no request waits for: flushing and checkpoints.

#include "storage/log.h"
#include "storage/sealed_file.h"

namespace paceline {

void Log::note_committed(Offset high_watermark) {
  committed_ = high_watermark;
  contents_.producers.settle(high_watermark);
  contents_.transactions.settle(high_watermark);
}

LogCheckpoint Log::describe_segments_after(Offset offset) const {
  LogCheckpoint description{
      .topic = location_.id.topic, .end = end(), .epochs = contents_.epochs.entries()};
  const auto& segments = contents_.segments;
  for (auto segment = std::ranges::upper_bound(segments, offset, {}, &Segment::end);
       segment != segments.end(); ++segment) {
    if ((*segment)->size() > 0) description.segments.push_back((*segment)->summary());
  }
  return description;
}

Offset Log::last_checkpoint() const {
  return contents_.checkpoints.empty() ? start() : contents_.checkpoints.back();
}

Bytes Log::flush_mark() const {
  return seal(encode(describe_segments_after(last_checkpoint())).view());
}

FlushJob Log::begin_flush(bool with_checkpoint) {
  FlushJob job{.end = end(), .generation = generation_};
  for (const auto& segment : contents_.segments) {
    if (std::exchange(segment->dirty, false))
      job.files.push_back({segment->file().path(), segment->file().if_open()});
  }
  for (auto& [base, damage] : contents_.damage)
    damage.is_flushing_repairs |= std::exchange(damage.has_unflushed_repairs, false);
  if (!with_checkpoint) {
    job.mark = flush_mark();
  } else {
    for (const auto& segment : contents_.segments) {
      segment->save_index();
      if (segment->end() > last_checkpoint() && segment->summary().indexed > 0)
        job.files.push_back({segment->index_path()});
    }
    LogCheckpoint checkpoint = describe_segments_after(start());
    checkpoint.producers = contents_.producers.entries();
    if (!may_lack_producers()) contents_.unread_from.reset();
    checkpoint.unread_from = contents_.unread_from;
    checkpoint.transactions = contents_.transactions.snapshot();
    job.checkpoint = {location_.topic_marker() + std::string{temporary_suffix},
                      seal(encode(checkpoint).view()), contents_.bytes_since_checkpoint};
    needs_checkpoint_ = false;
  }
  if (std::exchange(directory_dirty_, false)) job.directories.push_back(location_.directory());
  if (std::exchange(root_dirty_, false)) job.directories.push_back(location_.root);
  return job;
}

Log::UnlinkedFiles Log::finish_flush(const FlushJob& job) {
  INVARIANT(job.outcome != FlushJob::Outcome::sync_failed, "using a log after a failed sync");
  if (job.outcome == FlushJob::Outcome::not_started) {
    needs_checkpoint_ |= job.checkpoint.has_value();
    for (const auto& segment : contents_.segments)
      segment->dirty |=
          segment->end() >= contents_.flushed_end || contents_.damage.contains(segment->base());
    directory_dirty_ = root_dirty_ = true;
    return {};
  }
  for (auto& [base, damage] : contents_.damage) damage.is_flushing_repairs = false;
  forget_mended_segments();
  if (job.generation != generation_) return {};
  contents_.flushed_end = std::max(contents_.flushed_end, job.end);
  if (job.checkpoint && job.outcome == FlushJob::Outcome::done) return adopt_checkpoint(job);
  if (!job.mark.empty()) leave_flush_mark(job.mark, job.end);
  return {};
}

// Not synced, and a failure is no matter: without it, recovery only takes damage for a torn write.
void Log::leave_flush_mark(const Bytes& mark, Offset end) {
  const auto file = flush_mark_.get(OpenMode::or_create);
  if (!file) return;
  directory_dirty_ |= !std::exchange(contents_.marked_end, end);
  const ByteView view = mark.view();
  std::ignore = (*file)->write(0, {&view, 1});
}

// The job could not rename the file itself: only here is it known that the log was not truncated.
Log::UnlinkedFiles Log::adopt_checkpoint(const FlushJob& job) {
  if (!disk().rename(job.checkpoint->temporary_path, location_.file(job.end, checkpoint_suffix)))
    return {};
  directory_dirty_ = true;
  contents_.bytes_since_checkpoint -= job.checkpoint->bytes_covered;
  auto& checkpoints = contents_.checkpoints;
  if (checkpoints.empty() || checkpoints.back() != job.end) checkpoints.push_back(job.end);

  // The newest may yet be truncated away, so one that cannot be is kept beside it. So is the one
  // before it, since the newest's name is not durable until the next flush.
  const Offset previous =
      checkpoints[checkpoints.size() - std::min<std::size_t>(checkpoints.size(), 2)];
  const auto fallback = committed_checkpoint();
  UnlinkedFiles unlinked;
  std::erase_if(checkpoints, [&](Offset old) {
    if (old >= previous || old == fallback) return false;
    const std::string path = location_.file(old, checkpoint_suffix);
    hold_open(path, unlinked);
    return disk().remove(path).has_value();
  });
  return unlinked;
}

std::optional<Offset> Log::committed_checkpoint() const {
  const auto above = std::ranges::upper_bound(contents_.checkpoints, committed_);
  if (above == contents_.checkpoints.begin()) return std::nullopt;
  return *std::prev(above);
}

void Log::hold_open(const std::string& path, UnlinkedFiles& files) const {
  // Each takes a descriptor until the pool gets to it.
  constexpr std::size_t most_held_open = 16;
  if (files.size() >= most_held_open) return;
  if (auto file = disk().open(path, OpenMode::existing)) files.push_back(std::move(*file));
}

void Log::hold_open(const Segment& segment, UnlinkedFiles& files) const {
  hold_open(segment.path(), files);
  if (segment.summary().indexed > 0) hold_open(segment.index_path(), files);
}

void Log::expire_producers(Timestamp now, std::int64_t max_idle_millis) {
  contents_.producers.expire(now, max_idle_millis, transactions().open());
}

std::uint64_t Log::evict_producers_down_to(std::size_t count) {
  return std::exchange(contents_.producers_evicted, 0) +
         contents_.producers.evict_down_to(count, transactions().open());
}

void Log::cool_all() {
  release_buffers();
  for (const auto& segment : contents_.segments) segment->cool_all();
}

void Log::cool() {
  for (const auto& segment : contents_.segments) segment->cool();
}

}  // namespace paceline
