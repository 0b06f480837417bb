#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "io/loop.h"
#include "platform/descriptor.h"
#include "platform/thread_pool.h"

struct epoll_event;

namespace paceline {

class EpollLoop final : public Loop {
 public:
  explicit EpollLoop(std::size_t pool_threads = 2);
  ~EpollLoop() override;

  // Returns after `stop`, which any thread may call. It may then be run again.
  void run();
  void stop();

  // Edge-triggered. A descriptor must be forgotten before it is closed.
  void watch(int descriptor, SocketWatcher& watcher);
  void forget(int descriptor, SocketWatcher& watcher);

  // As `compute`, but on threads of their own, so that a slow name server delays no disk write.
  template <typename Work, typename Done>
  void look_up(Work work, Done done) {
    resolvers_.submit([this, work = std::move(work), done = std::move(done)]() mutable {
      post([result = work(), done = std::move(done)]() mutable { done(std::move(result)); });
    });
  }

  Instant now() const override { return now_; }
  Instant exact_now() const override;
  Timestamp wall_time() const override;
  void post(Task task) override;
  void offload(Task work, Task done) override;
  void connect(const Endpoint& endpoint, Callback<Result<std::unique_ptr<Socket>>> done) override;
  Result<std::unique_ptr<Listener>> listen(const Endpoint& endpoint,
                                           Callback<std::unique_ptr<Socket>> on_accept) override;

 private:
  int millis_to_sleep();
  void run_posted();

  Descriptor epoll_;
  Descriptor wakeup_;
  Instant now_;
  std::span<epoll_event> undelivered_;  // The rest of this turn's events.
  std::atomic<bool> stopped_ = false;

  std::mutex mailbox_mutex_;
  std::vector<Task> mailbox_;
  bool asleep_ = false;  // Only a sleeping loop needs the system call that wakes it.
  std::vector<Task> running_;

  // Last, so that their jobs end before the mailbox that they post to.
  ThreadPool pool_;
  ThreadPool resolvers_{4};
};

}  // namespace paceline
