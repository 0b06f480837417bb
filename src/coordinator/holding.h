#pragma once

#include "coordinator/assignors.h"
#include "coordinator/group_records.h"

namespace paceline {

// What one member of the newer protocol holds, on its way to its target. It gives up partitions
// first, within its old epoch, and gets others only once nobody holds them.
struct Holding {
  using Grants = std::map<PartitionId, std::int32_t>;  // With the epoch in which each was assigned.

  std::int32_t epoch = 0;
  std::int32_t previous_epoch = -1;
  Reconciliation state = Reconciliation::stable;
  Grants assigned;
  Grants revoking;

  static Holding from(const HoldingValue& stored);
  HoldingValue stored() const;

  // One step closer. `owned` is what the member says that it has, if it says. `held` is what the
  // whole group holds, and is kept up to date.
  void approach(const PartitionSet& target, std::int32_t target_epoch,
                const std::optional<PartitionSet>& owned, PartitionSet& held);

  PartitionSet all() const;

  // Whether it has held the partition ever since that epoch.
  bool has_held_since(PartitionId partition, std::int32_t since) const;

  friend bool operator==(const Holding&, const Holding&) = default;
};

PartitionSet partitions_in(const Holding::Grants& grants);
PartitionSet to_set(const std::vector<PartitionsOfTopic>& topics);
std::vector<PartitionsOfTopic> by_topic(const PartitionSet& partitions);

}  // namespace paceline
