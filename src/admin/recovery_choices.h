#pragma once

#include "admin/cluster_status.h"

namespace paceline {

// What electing one replica of an offline partition would cost.
struct RecoveryChoice {
  NodeId broker{};
  std::optional<std::string> obstacle;  // Why it cannot be chosen. Then the rest is empty.
  Offset end{};
  std::optional<LeaderEpoch> last_epoch;
  std::int64_t committed_lost =
      0;                         // At least this many, going by the watermarks and groups' offsets.
  std::int64_t others_lost = 0;  // The most that another live replica would have to cut off.
};

struct RecoveryChoices {
  std::vector<RecoveryChoice> choices;    // The best first.
  std::vector<NodeId> worth_waiting_for;  // Down, but they held all that is committed.
};

// It needs the partition's replicas with their epochs, and the groups.
RecoveryChoices recovery_choices(const ClusterStatus& status, const PartitionRecord& record);

}  // namespace paceline
