#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/callback.h"
#include "base/time.h"
#include "io/socket.h"

namespace paceline {

class Timer;

// One thread's clock, mailbox and network. Everything that runs on a loop runs one piece at a time,
// and no callback is called from inside the call that was given it.
class Loop {
 public:
  virtual ~Loop() = default;

  // As of the start of this turn.
  virtual Instant now() const = 0;
  // For measuring what happens within a turn. Nothing may be decided by it.
  virtual Instant exact_now() const { return now(); }
  virtual Timestamp wall_time() const = 0;

  // Runs `task` in a later turn, in the order posted. The only member that other threads may call.
  virtual void post(Task task) = 0;

  // Runs `work` on a pool thread, where it may block, and then `done` on this loop. Jobs may
  // overlap.
  virtual void offload(Task work, Task done) = 0;

  // Fails with std::errc::connection_refused only if the host said that nothing listens there.
  virtual void connect(const Endpoint& endpoint,
                       Callback<Result<std::unique_ptr<Socket>>> done) = 0;
  virtual Result<std::unique_ptr<Listener>> listen(const Endpoint& endpoint,
                                                   Callback<std::unique_ptr<Socket>> on_accept) = 0;

  // Runs `task` at the end of this turn. Work that many events ask for is put off this way, so that
  // it is done once for all of them.
  void defer(Task task) { deferred_.push_back(std::move(task)); }

  // Offloads a job and hands its result to `done`.
  template <typename Work, typename Done>
  void compute(Work work, Done done) {
    auto result = std::make_shared<std::optional<std::invoke_result_t<Work&>>>();
    offload([result, work = std::move(work)]() mutable { result->emplace(work()); },
            [result, done = std::move(done)]() mutable { done(std::move(**result)); });
  }

 protected:
  // An implementation ends each turn with this: it runs due timers, then deferred tasks.
  void finish_turn();
  std::optional<Instant> next_deadline() const;
  bool has_deferred() const { return !deferred_.empty(); }

 private:
  friend class Timer;
  using Timers = std::multimap<Instant, Timer*>;

  Timers timers_;
  std::vector<Task> deferred_;
};

// Calls a function once each time that it is armed, unless it is cancelled or destroyed first. The
// function may destroy the timer.
class Timer {
 public:
  Timer(Loop& loop, std::function<void()> on_expiry)
      : loop_(loop), on_expiry_(std::move(on_expiry)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void arm_at(Instant deadline);
  void arm(Duration delay) { arm_at(loop_.now() + delay); }
  // Keeps an earlier deadline.
  void arm_by(Instant deadline);
  void arm_within(Duration delay) { arm_by(loop_.now() + delay); }
  void cancel();
  bool armed() const { return entry_.has_value(); }

 private:
  friend class Loop;

  Loop& loop_;
  std::function<void()> on_expiry_;
  std::optional<Loop::Timers::iterator> entry_;
};

// Calls a function once at the end of the turn, however often it was requested during the turn.
class EndOfTurn {
 public:
  EndOfTurn(Loop& loop, Task action) : loop_(loop), action_(std::move(action)) {}

  void request();

 private:
  Loop& loop_;
  Task action_;
  bool requested_ = false;
  Lifetime lifetime_;
};

}  // namespace paceline
