#include "platform/epoll_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>

#include "platform/tcp.h"

namespace paceline {
namespace {

Instant read_clock() { return std::chrono::floor<Duration>(std::chrono::steady_clock::now()); }

}  // namespace

EpollLoop::EpollLoop(std::size_t pool_threads)
    : epoll_(::epoll_create1(EPOLL_CLOEXEC)),
      wakeup_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
      now_(read_clock()),
      pool_(pool_threads) {
  // Each write is a new edge, so the counter never needs to be read.
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.ptr = nullptr}};
  INVARIANT(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, wakeup_.get(), &event) == 0,
            "cannot create an event loop (errno {})", errno);
}

EpollLoop::~EpollLoop() = default;

void EpollLoop::run() {
  std::array<epoll_event, 256> events{};
  while (!stopped_.exchange(false)) {
    const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), millis_to_sleep());
    INVARIANT(count >= 0 || errno == EINTR, "epoll_wait failed (errno {})", errno);
    undelivered_ = {events.data(), static_cast<std::size_t>(std::max(count, 0))};
    now_ = read_clock();
    run_posted();
    while (!undelivered_.empty()) {
      const epoll_event event = undelivered_.front();
      undelivered_ = undelivered_.subspan(1);
      if (event.data.ptr == nullptr) continue;
      static_cast<SocketWatcher*>(event.data.ptr)
          ->on_ready({.readable = (event.events & EPOLLIN) != 0,
                      .writable = (event.events & EPOLLOUT) != 0,
                      .hung_up = (event.events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0});
    }
    finish_turn();
  }
}

int EpollLoop::millis_to_sleep() {
  {
    const std::scoped_lock lock(mailbox_mutex_);
    if (!mailbox_.empty() || has_deferred()) return 0;
    asleep_ = true;
  }
  const auto deadline = next_deadline();
  if (!deadline) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - read_clock());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT32_MAX));
}

void EpollLoop::run_posted() {
  {
    const std::scoped_lock lock(mailbox_mutex_);
    asleep_ = false;
    running_.swap(mailbox_);
  }
  for (Task& task : running_) task();
  running_.clear();
}

void EpollLoop::stop() {
  stopped_ = true;
  post([] {});
}

void EpollLoop::post(Task task) {
  {
    const std::scoped_lock lock(mailbox_mutex_);
    mailbox_.push_back(std::move(task));
    if (!std::exchange(asleep_, false)) return;
  }
  ::eventfd_write(wakeup_.get(), 1);
}

void EpollLoop::offload(Task work, Task done) {
  pool_.submit([this, work = std::move(work), done = std::move(done)]() mutable {
    work();
    post(std::move(done));
  });
}

void EpollLoop::watch(int descriptor, SocketWatcher& watcher) {
  epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data = {.ptr = &watcher}};
  INVARIANT(::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) == 0,
            "cannot watch a descriptor (errno {})", errno);
}

void EpollLoop::forget(int descriptor, SocketWatcher& watcher) {
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, descriptor, nullptr);
  for (epoll_event& event : undelivered_) {
    if (event.data.ptr == &watcher) event.data.ptr = nullptr;
  }
}

Instant EpollLoop::exact_now() const { return read_clock(); }

Timestamp EpollLoop::wall_time() const {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return Timestamp{std::chrono::floor<std::chrono::milliseconds>(since_1970).count()};
}

void EpollLoop::connect(const Endpoint& endpoint, Callback<Result<std::unique_ptr<Socket>>> done) {
  tcp_connect(*this, endpoint, std::move(done));
}

Result<std::unique_ptr<Listener>> EpollLoop::listen(const Endpoint& endpoint,
                                                    Callback<std::unique_ptr<Socket>> on_accept) {
  return tcp_listen(*this, endpoint, std::move(on_accept));
}

}  // namespace paceline
