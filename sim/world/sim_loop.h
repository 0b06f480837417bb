#pragma once

#include <map>

#include "io/loop.h"
#include "sim/world/scheduler.h"

namespace paceline::sim {

class Process;

// Every pending task is kept here and not in the scheduler, so that it dies with its process.
class SimLoop final : public Loop {
 public:
  explicit SimLoop(Process& process);

  Instant now() const override { return scheduler_.now(); }
  Timestamp wall_time() const override;
  void post(Task task) override;
  void offload(Task work, Task done) override;
  void connect(const Endpoint& endpoint, Callback<Result<std::unique_ptr<Socket>>> done) override;
  Result<std::unique_ptr<Listener>> listen(const Endpoint& endpoint,
                                           Callback<std::unique_ptr<Socket>> on_accept) override;

  Process& process() const { return process_; }

  // Runs `job` outside any turn, as a pool thread or the kernel would.
  void in_background(Duration delay, Task job);

  // Makes sure that a turn is coming for whatever is waiting.
  void plan_next_turn();

  // Takes up what fell due while the process was paused.
  void resume();

  // False if there was nothing to drop.
  bool drop_pending();

 private:
  void take_turn();
  void request_turn();
  std::uint64_t keep_job(Task job);
  void plan_job(std::uint64_t id, Duration delay);

  Process& process_;
  Scheduler& scheduler_;

  std::vector<Task> mailbox_;
  std::vector<Task> running_;
  bool turn_requested_ = false;
  bool stalled_ = false;          // Its last turn touched a stalled volume.
  std::optional<Instant> alarm_;  // The earliest deadline for which a turn is scheduled.

  std::map<std::uint64_t, Task> jobs_;
  std::vector<std::uint64_t> overdue_jobs_;
  std::uint64_t next_job_ = 0;

  Lifetime lifetime_;
};

}  // namespace paceline::sim
