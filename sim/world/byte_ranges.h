#pragma once

#include <cstddef>
#include <vector>

namespace paceline::sim {

// A set of positions in a file, as sorted ranges that do not touch.
class ByteRanges {
 public:
  struct Range {
    std::size_t begin;
    std::size_t end;
  };

  void add(Range range);
  void remove(Range range);
  void clear() { ranges_.clear(); }

  bool empty() const { return ranges_.empty(); }
  auto begin() const { return ranges_.begin(); }
  auto end() const { return ranges_.end(); }

 private:
  std::vector<Range> ranges_;
};

}  // namespace paceline::sim
