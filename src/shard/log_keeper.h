#pragma once

#include "shard/flush_queue.h"
#include "shard/shard_context.h"
#include "storage/log.h"

namespace paceline {

// Decides when one log is flushed, checkpointed and trimmed.
class LogKeeper {
 public:
  // `on_change` is called when the flushed end or the log start has moved.
  LogKeeper(ShardContext& context, FlushQueue& queue, Log& log, Task on_change);

  // After each write, and when the topic's settings change.
  void review();

  void apply_retention();
  void checkpoint_if_worthwhile();

  // `done` runs once everything is durable.
  void flush_all(Task done);

 private:
  void request(FlushQueue::Lane lane);
  bool start(Task finished);
  void finish(const FlushJob& job);
  bool has_unflushed() const { return log_.progress().flushed_end < log_.end(); }

  ShardContext& context_;
  FlushQueue& queue_;
  Log& log_;
  Task on_change_;
  Timer flush_deadline_;

  bool wants_flush_ = false;
  bool wants_checkpoint_ = false;
  bool retention_waits_ = false;
  bool running_ = false;
  std::array<bool, 2> queued_{};  // By lane.
  Task on_all_flushed_;
  Lifetime lifetime_;
};

}  // namespace paceline
