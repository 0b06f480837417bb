#pragma once

#include <initializer_list>
#include <iterator>

#include "base/random.h"

namespace paceline::sim {

template <typename T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return std::data(choices)[random.below(choices.size())];
}

template <typename Range>
auto& any_in(Random& random, Range& range) {
  return range[random.below(range.size())];
}

// Each order of magnitude is about as likely as the next, since a race may need a millisecond and
// a timeout many seconds.
inline Duration any_scale(Random& random, Duration shortest, Duration longest) {
  while (longest > 4 * shortest && !random.one_in(4)) longest /= 3;
  return random.duration(shortest, longest);
}

}  // namespace paceline::sim
