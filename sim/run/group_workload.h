#pragma once

#include "sim/run/admin.h"
#include "sim/run/cluster.h"
#include "sim/run/group_consumer.h"

namespace paceline::sim {

// A group of consumers that come and go, and an auditor who keeps reading its offsets.
class GroupWorkload {
 public:
  GroupWorkload(Stage& stage, Cluster& cluster, Admin& admin);

  void advance();

  // As TopicWorkload's.
  Result<> settle();

 private:
  bool is_ready();
  void replace_a_member();
  void audit_offsets();
  bool has_led_long_enough(const PartitionRecord& partition);
  const PartitionRecord& group_partition() const;

  Stage& stage_;
  Cluster& cluster_;
  Admin& admin_;
  const GroupPlan& plan_;
  GroupHistory history_;
  std::vector<std::unique_ptr<GroupConsumer>> seats_;
  std::unique_ptr<GroupConsumer> leaver_;
  ClientProcess auditor_;
  CoordinatorClient coordinator_;
  bool is_auditing_ = false;
  LeaderEpoch known_epoch_{-1};
  Instant known_since_;
  Instant last_audit_;  // When the last one that counted began.
  std::optional<Instant> healed_at_;
};

}  // namespace paceline::sim
