#include "sim/world/sim_loop.h"

#include "sim/world/network.h"
#include "sim/world/process.h"

namespace paceline::sim {

SimLoop::SimLoop(Process& process) : process_(process), scheduler_(process.host().scheduler()) {
  request_turn();
}

Timestamp SimLoop::wall_time() const { return process_.host().wall_time(); }

void SimLoop::post(Task task) {
  mailbox_.push_back(std::move(task));
  request_turn();
}

void SimLoop::offload(Task work, Task done) {
  const Duration longest = scheduler_.timing().job;
  in_background(scheduler_.draw_delay(longest), [this, longest, work = std::move(work),
                                                 done = std::move(done)]() mutable {
    SimDisk& disk = process_.host().disk();
    disk.take_stall();
    work();
    const std::uint64_t id =
        keep_job([this, done = std::move(done)]() mutable { post(std::move(done)); });
    auto report = [this, id, longest] { plan_job(id, scheduler_.draw_delay(longest)); };
    Volume* stalled = disk.take_stall();
    stalled != nullptr ? stalled->after_stall(lifetime_.guard(report)) : report();
  });
}

void SimLoop::connect(const Endpoint& endpoint, Callback<Result<std::unique_ptr<Socket>>> done) {
  process_.host().network().connect(*this, endpoint, std::move(done));
}

Result<std::unique_ptr<Listener>> SimLoop::listen(const Endpoint& endpoint,
                                                  Callback<std::unique_ptr<Socket>> on_accept) {
  return process_.host().network().listen(*this, endpoint, std::move(on_accept));
}

void SimLoop::in_background(Duration delay, Task job) { plan_job(keep_job(std::move(job)), delay); }

std::uint64_t SimLoop::keep_job(Task job) {
  jobs_.emplace(next_job_, std::move(job));
  return next_job_++;
}

void SimLoop::plan_job(std::uint64_t id, Duration delay) {
  scheduler_.after(delay, lifetime_.guard([this, id] {
    if (process_.is_paused()) return overdue_jobs_.push_back(id);
    jobs_.extract(id).mapped()();
  }));
}

void SimLoop::request_turn() {
  if (std::exchange(turn_requested_, true)) return;
  scheduler_.after(scheduler_.draw_delay(scheduler_.timing().wakeup), lifetime_.guard([this] {
    turn_requested_ = false;
    take_turn();
  }));
}

void SimLoop::take_turn() {
  if (process_.is_paused() || stalled_) return;
  SimDisk& disk = process_.host().disk();
  disk.take_stall();
  running_.swap(mailbox_);
  for (Task& task : running_) task();
  running_.clear();
  finish_turn();
  if (Volume* volume = disk.take_stall()) {
    stalled_ = true;
    volume->after_stall(lifetime_.guard([this] {
      stalled_ = false;
      request_turn();
    }));
  }
  plan_next_turn();
}

void SimLoop::plan_next_turn() {
  if (process_.is_paused() || stalled_) return;
  if (!mailbox_.empty() || has_deferred()) request_turn();
  const auto deadline = next_deadline();
  if (!deadline || (alarm_ && *alarm_ <= *deadline)) return;
  alarm_ = deadline;
  const Duration lateness = scheduler_.draw_delay(scheduler_.timing().wakeup);
  scheduler_.at(*deadline + lateness, lifetime_.guard([this, deadline] {
    if (alarm_ != deadline) return;
    alarm_.reset();
    take_turn();
  }));
}

void SimLoop::resume() {
  for (const std::uint64_t id : std::exchange(overdue_jobs_, {})) {
    plan_job(id, scheduler_.draw_delay(scheduler_.timing().job));
  }
  request_turn();
}

bool SimLoop::drop_pending() {
  // Moved out first, because the destructor of a task may post another.
  const auto mailbox = std::exchange(mailbox_, {});
  const auto jobs = std::exchange(jobs_, {});
  return !mailbox.empty() || !jobs.empty();
}

}  // namespace paceline::sim
