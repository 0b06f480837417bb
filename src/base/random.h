#pragma once

#include <cstdint>

#include "base/time.h"

namespace paceline {

// SplitMix64. The standard distributions differ between libraries, which would stop a simulator
// seed from replaying elsewhere. Not for secrets.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t value = (state_ += 0x9e3779b97f4a7c15);
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  std::uint64_t below(std::uint64_t bound) { return next() % bound; }

  // Both ends are included.
  template <typename T>
  T between(T low, T high) {
    return static_cast<T>(low + static_cast<T>(below(static_cast<std::uint64_t>(high - low) + 1)));
  }
  Duration duration(Duration low, Duration high) {
    return Duration{between(low.count(), high.count())};
  }

  bool one_in(std::uint64_t odds) { return below(odds) == 0; }

 private:
  std::uint64_t state_;
};

}  // namespace paceline
