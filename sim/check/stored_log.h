#pragma once

#include <string>
#include <vector>

#include "protocol/batch.h"
#include "sim/world/sim_disk.h"

namespace paceline::sim {

// A partition's records from `start` on, with no gaps.
struct LogContents {
  Offset start{};
  std::vector<std::string> values;

  Offset end() const { return start + std::ssize(values); }
};

// One replica's segments, read without any of the broker's storage code.
struct StoredLog {
  NodeId node{};
  Offset start{};
  std::vector<Batch> batches;

  // Fails on a bad checksum, a gap, a falling epoch, a misnamed segment or stray bytes.
  static Result<StoredLog> read(NodeId node, SimDisk& disk, const std::string& directory);

  Offset end() const { return batches.empty() ? start : batches.back().header.end_offset(); }
};

// What every replica retains. Fails unless they hold the same bytes there and end together.
Result<LogContents> common_contents(const std::vector<StoredLog>& replicas);

}  // namespace paceline::sim
