#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace paceline {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// Milliseconds since 1970, as in record batches. It can jump, so no timeout is measured with it.
enum class Timestamp : std::int64_t {};
inline constexpr Timestamp no_timestamp{-1};

// Clamped to a century, so that a setting or request that says "forever" cannot overflow an
// Instant.
constexpr Duration from_millis(std::int64_t millis) {
  constexpr std::int64_t century = std::int64_t{100} * 365 * 24 * 3600 * 1000;
  return std::chrono::milliseconds{std::clamp<std::int64_t>(millis, 0, century)};
}

constexpr std::int64_t to_millis(Duration duration) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(duration).count();
}

// Doubles with each failure, up to 32 times `first`.
constexpr Duration back_off(Duration first, int failures) {
  return first * (1 << std::min(failures, 5));
}

// Whether `then` lies more than `millis` before `now`. Clients choose timestamps, so any pair of
// values must be safe.
constexpr bool older_than(Timestamp then, Timestamp now, std::int64_t millis) {
  return then<now&& static_cast<std::uint64_t>(now) -
              static_cast<std::uint64_t>(then)> static_cast<std::uint64_t>(millis);
}

}  // namespace paceline
