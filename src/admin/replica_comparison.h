#pragma once

#include <functional>

#include "admin/cluster_status.h"
#include "inspection/digest_log.h"

namespace paceline {

struct Comparison {
  // The gravest last. `skipped` means that compaction left nothing to compare.
  enum class Outcome : std::uint8_t { same, skipped, incomplete, different };

  Outcome outcome = Outcome::same;
  Offset from{};
  Offset to{};
  std::int64_t bytes = 0;  // Of one replica.
  std::vector<std::string> remarks;

  void note(Outcome at_least, std::string remark) {
    outcome = std::max(outcome, at_least);
    remarks.push_back(std::move(remark));
  }
};

// How a comparison reaches the brokers. Each call returns with the answer.
struct ReplicaAccess {
  std::function<Result<DigestLogResponse>(const Endpoint&, const DigestLogRequest&)> digest;
  std::function<Result<ClusterStatus>(PartitionId)> survey;
  std::function<void(std::int64_t bytes)> on_progress;
};

// Compares by checksum what the partition's in-sync replicas have committed. It leaves out what
// compaction may have rewritten, which each replica does in its own time.
Result<Comparison> compare_replicas(const ReplicaAccess& access, const ClusterStatus& status,
                                    const PartitionRecord& record);

}  // namespace paceline
