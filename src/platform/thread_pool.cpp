#include "platform/thread_pool.h"

#include <pthread.h>

namespace paceline {

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::submit(Task job) {
  {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(job));
    if (jobs_.size() > idle_threads_ && threads_.size() < max_threads_) {
      threads_.emplace_back([this] { work(); });
    }
  }
  has_work_.notify_one();
}

void ThreadPool::work() {
  pthread_setname_np(pthread_self(), "pool");
  for (;;) {
    Task job;
    {
      std::unique_lock lock(mutex_);
      ++idle_threads_;
      has_work_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
      --idle_threads_;
      if (stopping_) return;
      job = std::move(jobs_.front());
      jobs_.pop_front();
    }
    job();
  }
}

}  // namespace paceline
