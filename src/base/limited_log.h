#pragma once

#include "base/logger.h"
#include "base/time.h"

namespace paceline {

// For what clients can make happen at will. It passes on some messages a second, and counts the
// rest.
class LimitedLog {
 public:
  explicit LimitedLog(Logger& logger) : logger_(logger) {}

  template <typename... Args>
  void warn(Instant now, fmt::format_string<Args...> format, Args&&... args) {
    constexpr int most_per_second = 50;
    if (now >= second_ends_) {
      if (count_ > most_per_second)
        logger_.warn("{} more such warnings were left out", count_ - most_per_second);
      second_ends_ = now + 1s;
      count_ = 0;
    }
    if (++count_ <= most_per_second) logger_.warn(format, std::forward<Args>(args)...);
  }

 private:
  Logger& logger_;
  Instant second_ends_;
  std::int64_t count_ = 0;
};

}  // namespace paceline
