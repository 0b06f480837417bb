#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace paceline {

// Shows on standard error how far long work has come, and clears itself.
class ProgressBar {
 public:
  explicit ProgressBar(Instant now) : began_(now), shown_at_(now) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // A new `alarm` is shown at once. Otherwise a log gets a line only every few seconds.
  void show(Instant now, std::int64_t done, std::int64_t whole, std::string_view detail,
            const std::string& alarm = "");
  // For work that is known to be long. Otherwise the first line waits too.
  void show_next_at_once() { is_due_ = true; }
  Duration age(Instant now) const { return now - began_; }

 private:
  Instant began_;
  Instant shown_at_;
  std::string alarm_;
  bool is_due_ = false;
};

}  // namespace paceline
