#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "protocol/batch.h"

namespace paceline {

// What a log should hold.
struct LogHistory {
  Offset origin{};
  std::vector<Batch> batches;

  Offset end() const { return batches.empty() ? origin : batches.back().header.end_offset(); }
  void cut(Offset offset) {
    std::erase_if(batches, [&](const Batch& batch) { return batch.header.end_offset() > offset; });
  }
  std::span<const Batch> from(Offset offset) const {
    return {std::ranges::find_if(
                batches, [&](const Batch& batch) { return batch.header.end_offset() > offset; }),
            batches.end()};
  }
  std::string bytes(Offset start, Offset end) const {
    std::string all;
    for (const Batch& batch : from(start)) {
      if (batch.header.end_offset() <= end) all += as_text(batch.bytes.view());
    }
    return all;
  }
};

}  // namespace paceline
