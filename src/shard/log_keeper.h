#pragma once

#include "shard/flush_queue.h"
#include "shard/shard_context.h"
#include "storage/log.h"

namespace paceline {

// Decides when one log is flushed, checkpointed and trimmed.
class LogKeeper {
 public:
  struct Handlers {
    Task on_change;  // The flushed end or the log start has moved.
    Callback<const Error&> on_error;
  };
  LogKeeper(ShardContext& context, FlushQueue& queue, Log& log, Handlers handlers);
  ~LogKeeper();

  // After each write, and when the topic's settings change.
  void review();

  void apply_retention(bool without_checkpoint = false);
  void checkpoint_if_worthwhile();

  // `done` runs once everything is durable.
  void flush_all(Task done);

  // For when the log is closed before that.
  Task take_flush_waiter() { return std::exchange(on_all_flushed_, nullptr); }

 private:
  void request(FlushQueue::Lane lane);
  bool start(Task finished);
  void finish(const FlushJob& job);
  void request_names();
  bool start_names(Task finished);
  Log::UnlinkedFiles take_expired();
  bool has_unflushed() const { return log_.progress().flushed_end < log_.end(); }

  ShardContext& context_;
  FlushQueue& queue_;
  Log& log_;
  Handlers handlers_;
  StallGauge& stall_;
  Timer flush_deadline_;
  bool wants_retention_ = false;
  bool retention_awaits_swap_ = false;  // A check had to skip the segment being swapped.
  bool expires_without_checkpoint_ = false;
  bool is_at_names_ = false;  // Queued in that lane, or running.
  bool is_stopping_ = false;

  bool wants_flush_ = false;
  bool wants_checkpoint_ = false;
  bool retention_waits_ = false;
  bool running_ = false;
  bool is_awaited_ = false;
  std::array<bool, FlushQueue::lane_count> queued_{};
  Task on_all_flushed_;
  Lifetime lifetime_;
};

}  // namespace paceline
