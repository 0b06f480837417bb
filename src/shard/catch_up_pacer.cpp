#include "shard/catch_up_pacer.h"

#include <utility>

#include "base/marks.h"

namespace paceline {
namespace {

constexpr Duration pressure_memory = 250ms;

}  // namespace

bool CatchUpPacer::may_send(Instant now) {
  const auto appended = static_cast<std::int64_t>(
      traffic_.bytes_appended - std::exchange(bytes_seen_, traffic_.bytes_appended));
  const Duration passed = std::min<Duration>(now - std::exchange(last_asked_, now), 2 * step);
  if (now - traffic_.last_slow_commit > pressure_memory) {
    credit_ = 0;
    return true;
  }
  // What was earned before and not used is not saved up for a burst.
  if (passed > 0s) credit_ = std::min<std::int64_t>(credit_, 0);
  credit_ +=
      appended + (appended / 2) + (passed.count() * least_bytes_per_second_ / std::micro::den);
  if (credit_ < 0) reached(Mark::catch_up_yielded);
  return credit_ >= 0;
}

}  // namespace paceline
