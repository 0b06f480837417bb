#include "shard/log_keeper.h"

namespace paceline {

using Lane = FlushQueue::Lane;

LogKeeper::LogKeeper(ShardContext& context, FlushQueue& queue, Log& log, Task on_change)
    : context_(context),
      queue_(queue),
      log_(log),
      on_change_(std::move(on_change)),
      flush_deadline_(context.loop, [this] {
        wants_flush_ = true;
        request(Lane::awaited);
      }) {}

void LogKeeper::review() {
  const TopicSettings& settings = log_.settings();
  wants_checkpoint_ |= log_.rolled_since_checkpoint();
  wants_flush_ |= log_.progress().safe_end(settings.flush_records) < log_.end();
  if (wants_flush_) {
    request(Lane::awaited);
  } else if (wants_checkpoint_) {
    request(Lane::background);
  }
  if (settings.flush_interval && has_unflushed())
    flush_deadline_.arm_within(*settings.flush_interval);
}

void LogKeeper::checkpoint_if_worthwhile() {
  if (log_.bytes_since_checkpoint() < 1 * mib) return;
  wants_checkpoint_ = true;
  request(Lane::background);
}

void LogKeeper::apply_retention() {
  const Offset old_start = log_.start();
  auto expiry = log_.apply_retention(context_.loop.wall_time());
  if (!expiry) {
    context_.complain(log_.location().directory(), expiry.error());
  } else {
    if (!expiry->unlinked.empty()) {
      context_.loop.offload([files = std::move(expiry->unlinked)]() mutable { files.clear(); },
                            [] {});
    }
    if (expiry->needs_checkpoint) {
      wants_checkpoint_ = retention_waits_ = true;
      request(Lane::background);
    }
  }
  if (log_.start() != old_start) on_change_();
}

void LogKeeper::flush_all(Task done) {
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
      [finished = std::move(finished), report = lifetime_.guard([this](const FlushJob& job) {
        finish(job);
      })](const FlushJob& job) mutable {
        report(job);
        finished();
      });
  return true;
}

void LogKeeper::finish(const FlushJob& job) {
  // Still marked as running, so that this log is never flushed again.
  if (job.outcome == FlushJob::Outcome::sync_failed) return context_.fail(job.error);
  running_ = false;
  log_.finish_flush(job);
  if (job.outcome != FlushJob::Outcome::done)
    context_.complain(log_.location().directory(), job.error);
  if (job.outcome == FlushJob::Outcome::not_started) return flush_deadline_.arm_within(100ms);

  on_change_();
  if (job.checkpoint && std::exchange(retention_waits_, false) &&
      job.outcome == FlushJob::Outcome::done && log_.checkpoint_is_committed()) {
    apply_retention();
  }
  if (on_all_flushed_ && !has_unflushed() && !wants_checkpoint_)
    return std::exchange(on_all_flushed_, nullptr)();
  review();
}

}  // namespace paceline
