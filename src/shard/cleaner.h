#pragma once

#include <deque>

#include "shard/replica_table.h"

namespace paceline {

// Compacts a shard's logs one at a time, the dirtiest first. Each replica does this for itself.
class Cleaner {
 public:
  Cleaner(ShardContext& context, const ReplicaTable& replicas, ReplicaOwner& owner);

  // A shorter rest between rounds applies to the one that has begun.
  void on_settings_changed();

 private:
  struct Job;

  void begin_round();
  void begin_pass();
  void advance(std::shared_ptr<Job> job);
  bool take_result(Job& job);
  bool swap_in(Replica& replica, const CompactedSegment& compacted);
  void end_pass(std::shared_ptr<Job> job);

  ShardContext& context_;
  const ReplicaTable& replicas_;
  ReplicaOwner& owner_;
  std::deque<PartitionId> round_;
  Timer next_round_;
  Lifetime lifetime_;
};

}  // namespace paceline
