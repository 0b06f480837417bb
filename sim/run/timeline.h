#pragma once

#include <deque>
#include <optional>
#include <string>

#include "base/result.h"
#include "sim/world/scheduler.h"

namespace paceline::sim {

// What happened in a run, for a person to read, and the first thing that went wrong.
class Timeline {
 public:
  // With `echo`, every line is printed as it is added.
  Timeline(Scheduler& scheduler, bool echo) : scheduler_(scheduler), echo_(echo) {}

  void add(std::string_view source, std::string_view text);

  template <typename... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    add("sim", fmt::format(format, std::forward<Args>(args)...));
  }

  // An error fails the run.
  void require(const Result<>& check);
  const Result<>& verdict() const { return verdict_; }

  void keep_every_line() { lines_kept_ = SIZE_MAX; }
  const std::deque<std::string>& recent_lines() const { return recent_; }

 private:
  Scheduler& scheduler_;
  bool echo_;
  std::size_t lines_kept_ = 80;
  std::deque<std::string> recent_;
  Result<> verdict_;
};

}  // namespace paceline::sim
