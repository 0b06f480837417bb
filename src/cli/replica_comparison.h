#pragma once

#include "cli/operator_session.h"

namespace paceline {

struct Comparison {
  enum class Outcome : std::uint8_t { same, incomplete, different };

  Outcome outcome = Outcome::same;
  Offset from{};
  Offset to{};
  std::int64_t bytes = 0;  // Of one replica.
  std::vector<std::string> remarks;
};

// Compares by checksum what the partition's in-sync replicas have committed. It leaves out what
// compaction may have rewritten, which each replica does in its own time.
Comparison compare_replicas(BlockingClient& client, const ClusterStatus& status,
                            const PartitionRecord& record,
                            const std::function<void(std::int64_t bytes)>& on_progress);

}  // namespace paceline
