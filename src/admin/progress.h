#pragma once

#include "admin/cluster_status.h"
#include "admin/json.h"

namespace paceline {

// How far the latest rebalance or decommission has come.
struct OperationProgress {
  struct Stuck {
    PartitionId partition;
    std::string reason;
  };

  OperationRecord operation;
  std::int64_t moves = 0;
  std::int64_t moves_done = 0;
  std::int64_t moves_skipped = 0;  // Over, and the partition is not where the plan put it.
  std::int64_t bytes = 0;          // Without the skipped moves'.
  std::int64_t bytes_done = 0;
  std::optional<std::int64_t> seconds_left;
  std::vector<Stuck> stuck;
};

std::string_view name_of(OperationKind kind);
std::string_view name_of(OperationState state);

// Such as "3 of 12 moves (1 skipped)".
std::string moves_in_words(const OperationProgress& progress);

// It needs the replicas of the moves that are under way.
std::optional<OperationProgress> progress_of(const ClusterStatus& status);
Json progress_report(const Image& image, const OperationProgress& progress);

}  // namespace paceline
