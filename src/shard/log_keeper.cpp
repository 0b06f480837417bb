#include "shard/log_keeper.h"

namespace paceline {

using Lane = FlushQueue::Lane;

LogKeeper::LogKeeper(ShardContext& context, FlushQueue& queue, Log& log, Handlers handlers)
    : context_(context),
      queue_(queue),
      log_(log),
      handlers_(std::move(handlers)),
      stall_(context.directory_at(log.location().root).flushes),
      flush_deadline_(context.loop, [this] {
        wants_flush_ = true;
        request(Lane::awaited);
      }) {}

LogKeeper::~LogKeeper() {
  if (is_awaited_) stall_.end();
}

void LogKeeper::review() {
  const TopicSettings& settings = log_.settings();
  wants_checkpoint_ |= log_.needs_checkpoint();
  const bool is_awaited = log_.progress().safe_end(settings.flush_records) < log_.end();
  if (std::exchange(is_awaited_, is_awaited) != is_awaited)
    is_awaited ? stall_.begin() : stall_.end();
  wants_flush_ |= is_awaited;
  if (wants_flush_) {
    request(Lane::awaited);
  } else if (wants_checkpoint_) {
    request(retention_waits_ ? Lane::overdue : Lane::background);
  }
  if (log_.needs_name_sync()) request_names();
  if (!log_.is_swapping() && std::exchange(retention_awaits_swap_, false)) apply_retention();
  if (settings.flush_interval && has_unflushed())
    flush_deadline_.arm_within(*settings.flush_interval);
}

void LogKeeper::checkpoint_if_worthwhile() {
  if (log_.bytes_since_checkpoint() < 1 * mib) return;
  wants_checkpoint_ = true;
  request(Lane::background);
}

void LogKeeper::apply_retention(bool without_checkpoint) {
  retention_awaits_swap_ |= log_.is_swapping();
  if (!log_.needs_retention(context_.loop.wall_time())) return;
  wants_retention_ = true;
  expires_without_checkpoint_ |= without_checkpoint;
  request_names();
}

void LogKeeper::request_names() {
  if (is_stopping_ || std::exchange(is_at_names_, true)) return;
  queue_.request(Lane::names, [this, alive = lifetime_.watch()](Task finished) {
    return !alive.expired() && !is_stopping_ && start_names(std::move(finished));
  });
}

// A few segments at most, so that the lane bounds what a shard's logs do in one turn.
Log::UnlinkedFiles LogKeeper::take_expired() {
  const Offset old_start = log_.start();
  retention_awaits_swap_ |= log_.is_swapping();
  auto expiry = log_.apply_retention(context_.loop.wall_time(), expires_without_checkpoint_);
  wants_retention_ = expiry && log_.is_expiring();
  expires_without_checkpoint_ &= wants_retention_;
  if (!expiry) {
    handlers_.on_error(expiry.error());
  } else if (expiry->needs_checkpoint) {
    wants_checkpoint_ = retention_waits_ = true;
    request(Lane::overdue);
  }
  if (log_.start() != old_start) handlers_.on_change();
  return expiry ? std::move(expiry->unlinked) : Log::UnlinkedFiles{};
}

bool LogKeeper::start_names(Task finished) {
  Log::UnlinkedFiles unlinked = wants_retention_ ? take_expired() : Log::UnlinkedFiles{};
  context_.loop.compute(
      [&disk = context_.disk, directory = log_.location().directory(),
       syncs = log_.needs_name_sync(), unlinked = std::move(unlinked)]() mutable -> Result<bool> {
        unlinked.clear();
        if (syncs) TRY(sync_names(disk, directory));
        return syncs;
      },
      [this, version = log_.names_version(), &context = context_,
       &directory = context_.directory_at(log_.location().root), alive = lifetime_.watch(),
       finished = std::move(finished)](const Result<bool>& synced) mutable {
        if (!alive.expired()) {
          is_at_names_ = false;
          if (!synced) handlers_.on_error(synced.error());
          if (synced.value_or(false)) log_.note_names_synced(version);
          if (synced && wants_retention_) request_names();
        } else if (!synced && is_disk_failure(synced.error())) {
          context.fail_directory(directory, synced.error());
        }
        finished();
      });
  return true;
}

void LogKeeper::flush_all(Task done) {
  is_stopping_ = true;
  if (!running_ && !has_unflushed() && log_.bytes_since_checkpoint() == 0) return done();
  on_all_flushed_ = std::move(done);
  wants_flush_ = wants_checkpoint_ = true;
  request(Lane::awaited);
}

void LogKeeper::request(Lane lane) {
  if (running_ || std::exchange(queued_[raw(lane)], true)) return;
  queue_.request(lane, [this, lane, alive = lifetime_.watch()](Task finished) {
    if (alive.expired()) return false;
    queued_[raw(lane)] = false;
    return start(std::move(finished));
  });
}

bool LogKeeper::start(Task finished) {
  if (running_ || !(wants_flush_ || wants_checkpoint_)) return false;
  running_ = true;
  wants_flush_ = false;
  flush_deadline_.cancel();
  context_.loop.compute(
      [job = log_.begin_flush(std::exchange(wants_checkpoint_, false)),
       &disk = context_.disk]() mutable {
        job.run(disk);
        return std::move(job);
      },
      [this, &context = context_, &directory = context_.directory_at(log_.location().root),
       alive = lifetime_.watch(), began = context_.loop.now(),
       finished = std::move(finished)](const FlushJob& job) mutable {
        observe(context.totals.flushes, context.loop.now() - began);
        if (!alive.expired()) {
          finish(job);
        } else if (job.outcome == FlushJob::Outcome::sync_failed) {
          // Or opening the log again would sync the same files.
          context.fail_directory(directory, job.error);
        }
        finished();
      });
  return true;
}

void LogKeeper::finish(const FlushJob& job) {
  // Still marked as running, so that this log is never flushed again.
  if (job.outcome == FlushJob::Outcome::sync_failed)
    return handlers_.on_error(as_disk_failure(job.error));
  running_ = false;
  stall_.note_progress();
  context_.close_in_pool(log_.finish_flush(job));
  if (job.outcome != FlushJob::Outcome::done) handlers_.on_error(job.error);
  if (job.outcome == FlushJob::Outcome::not_started) return flush_deadline_.arm_within(100ms);

  handlers_.on_change();
  if (job.checkpoint && std::exchange(retention_waits_, false)) {
    const bool did_not_fit = job.outcome != FlushJob::Outcome::done && is_out_of_space(job.error);
    if (did_not_fit || (job.outcome == FlushJob::Outcome::done && log_.checkpoint_is_committed()))
      apply_retention(did_not_fit);
  }
  if (on_all_flushed_ && !has_unflushed() && !wants_checkpoint_)
    return std::exchange(on_all_flushed_, nullptr)();
  review();
}

}  // namespace paceline
