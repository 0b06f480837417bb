#pragma once

#include "shard/repair_link.h"
#include "shard/replica_table.h"

namespace paceline {

// Fills the holes in a shard's logs from other replicas, one request at a time. What no peer can
// supply stays as it is, and is asked for again later.
class Mender {
 public:
  Mender(ShardContext& context, const ReplicaTable& replicas, ReplicaOwner& owner);

  void attend_to(PartitionId partition);

 private:
  struct Appointment {
    Instant due;
    int failed_rounds = 0;
  };

  // One try at each hole of one log.
  struct Round {
    PartitionId partition;
    std::weak_ptr<const void> log;
    int failed_before = 0;
    Offset offset{};
    std::vector<NodeId> asked;    // For that offset.
    std::vector<NodeId> lacking;  // Of those, the ones that never had it.
    std::vector<NodeId> unlike;   // And the ones whose batches differ from ours by compaction.
    std::vector<NodeId> unreachable;

    void move_to(Offset next);
  };

  void advance();
  void begin_round();
  bool ask_next_peer(Round& round, Replica& replica);
  void on_reply(NodeId peer, std::optional<RepairReply> reply);
  bool give_up_if_uncommitted(const Round& round, Replica& replica, const PartitionRecord& record);
  bool copy_again_if_compacted(const Round& round, Replica& replica, const PartitionRecord& record);

  ShardContext& context_;
  const ReplicaTable& replicas_;
  ReplicaOwner& owner_;
  std::map<PartitionId, Appointment> appointments_;
  std::optional<Round> round_;
  std::optional<RepairLink> link_;
  Timer advance_;
};

}  // namespace paceline
