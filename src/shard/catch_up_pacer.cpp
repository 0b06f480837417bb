#include "shard/catch_up_pacer.h"

#include <utility>

#include "base/marks.h"

namespace paceline {
namespace {

constexpr Duration pressure_memory = 250ms;
constexpr std::int64_t least_bytes_per_millisecond = 8 * kib;
constexpr std::int64_t most_credit = 2 * mib;

}  // namespace

bool CatchUpPacer::may_send(Instant now) {
  const auto appended = static_cast<std::int64_t>(
      traffic_.bytes_appended - std::exchange(bytes_seen_, traffic_.bytes_appended));
  const Duration passed = std::min<Duration>(now - std::exchange(last_asked_, now), 1s);
  if (now - traffic_.last_slow_commit > pressure_memory) {
    credit_ = 0;
    return true;
  }
  credit_ += appended + (appended / 2) + (passed.count() * least_bytes_per_millisecond / 1000);
  credit_ = std::min(credit_, most_credit);
  if (credit_ < 0) reached(Mark::catch_up_yielded);
  return credit_ >= 0;
}

}  // namespace paceline
