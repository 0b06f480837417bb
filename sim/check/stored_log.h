#pragma once

#include "sim/check/replica_files.h"

namespace paceline::sim {

// A partition's records from `start` on, with no gaps.
struct LogContents {
  Offset start{};
  std::vector<std::string> values;
  std::vector<LeaderEpoch> epochs;  // One for each value.

  Offset end() const { return start + std::ssize(values); }
};

// All the batches of one replica.
struct StoredLog {
  NodeId node{};
  Offset start{};
  std::vector<Batch> batches;

  // Fails on a bad checksum, a gap, a falling epoch, a misnamed segment, stray bytes, or bytes that
  // a failed sync left only in the cache. What lies below `from` may be damaged, and is left out.
  static Result<StoredLog> read(NodeId node, const Inode& directory, Offset from = {});

  Offset end() const { return batches.empty() ? start : batches.back().header.end_offset(); }
};

// Fails unless both hold the same bytes at the offsets that both hold.
Result<> check_agreement(const StoredLog& a, const StoredLog& b);

// What every replica retains. Fails unless they hold the same bytes there and end together.
Result<LogContents> common_contents(const std::vector<StoredLog>& replicas);

}  // namespace paceline::sim
