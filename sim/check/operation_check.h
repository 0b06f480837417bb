#pragma once

#include <map>
#include <set>

#include "base/result.h"
#include "metadata/image.h"

namespace paceline::sim {

// All that the operator has ever asked for, since a request may take effect at any time after.
struct OperatorRequests {
  // By the partition's name, the numbers of replicas. One that was only cancelled has none.
  std::map<std::string, std::set<std::size_t>> reassignments;
  std::set<NodeId> reprieved;  // Undrained, or its decommission cancelled.
  bool accepts_loss = false;
};

// Holds drains, rebalances and decommissions to their promises.
class OperationCheck {
 public:
  explicit OperationCheck(const OperatorRequests& requests) : requests_(requests) {}

  // Each image must be at least as new as the last.
  Result<> on_seen(const Image& image);

  // What the controller still has to do.
  Result<> settled() const;

 private:
  Result<> check_replicas_of(const PartitionRecord& record, const Image& image) const;
  Result<> check_finished(const Image& image) const;
  Result<> check_retired(const Image& image) const;
  Result<> check_drained(const Image& image);

  const OperatorRequests& requests_;
  Image last_;
  std::map<PartitionId, PartitionEpoch> unrelieved_;  // Led by a drained broker without need.
};

}  // namespace paceline::sim
