#pragma once

#include <map>
#include <string>
#include <vector>

#include "platform/epoll_loop.h"

// Facts about this process, and its signals.

namespace paceline {

std::size_t usable_cores();
std::string host_name();
std::uint64_t random_seed();
std::map<std::string, std::string, std::less<>> environment_variables();

// Raises the limit on open files as far as it may go, and returns it.
std::size_t raise_open_file_limit();

// Ignores SIGPIPE, which sendfile cannot be told to withhold, and keeps large buffers in the heap.
void prepare_process_for_serving();

// From now on, new files are closed to users outside the owner's group.
void keep_new_files_private();

Result<std::string> read_text_file(const std::string& path);

// Ends the process at once, without destructors: other threads may be stuck on a failed disk.
[[noreturn]] void exit_now(int status);

// Turns signals into calls on a loop. Create it before any thread, so that all of them inherit the
// blocked signals.
class SignalWatcher final : private SocketWatcher {
 public:
  SignalWatcher(EpollLoop& loop, const std::vector<int>& signals, Callback<int> on_signal);
  ~SignalWatcher() override;

 private:
  void on_ready(Readiness readiness) override;

  EpollLoop& loop_;
  Descriptor descriptor_;
  Callback<int> on_signal_;
};

// An event loop on a thread of its own.
class LoopThread {
 public:
  LoopThread(const std::string& name, std::size_t pool_threads);
  ~LoopThread();

  EpollLoop& loop() { return loop_; }

 private:
  EpollLoop loop_;
  std::thread thread_;
};

}  // namespace paceline
