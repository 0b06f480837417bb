#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "base/callback.h"

namespace paceline {

// Threads for calls that block. They start when first needed. Its users bound the queue: each
// stream and connection has a limited number of jobs in flight.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t max_threads) : max_threads_(max_threads) {}

  // Waits for running jobs, and discards those that have not started.
  ~ThreadPool();

  void submit(Task job);

 private:
  void work();

  std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<Task> jobs_;
  std::vector<std::thread> threads_;
  std::size_t idle_threads_ = 0;
  bool stopping_ = false;
};

}  // namespace paceline
