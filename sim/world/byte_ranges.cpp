#include "sim/world/byte_ranges.h"

#include <algorithm>

namespace paceline::sim {

void ByteRanges::add(Range range) {
  const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::end);
  const auto last = std::ranges::upper_bound(ranges_, range.end, {}, &Range::begin);
  if (first != last) {
    range = {std::min(range.begin, first->begin), std::max(range.end, std::prev(last)->end)};
  }
  ranges_.insert(ranges_.erase(first, last), range);
}

void ByteRanges::remove(Range range) {
  std::vector<Range> kept;
  for (const Range& old : ranges_) {
    if (old.begin < range.begin) kept.push_back({old.begin, std::min(old.end, range.begin)});
    if (old.end > range.end) kept.push_back({std::max(old.begin, range.end), old.end});
  }
  ranges_ = std::move(kept);
}

}  // namespace paceline::sim
