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
  // What the pool does next for a pass.
  enum class Step : std::uint8_t { advance, sync_directory, end };

  void begin_round();
  void begin_pass();
  void run(Step step, std::shared_ptr<Job> job);
  void advance(std::shared_ptr<Job> job);
  void sync_directory(std::shared_ptr<Job> job);
  void end_pass(std::shared_ptr<Job> job);

  Step after_advance(Job& job);
  Step after_sync(Job& job, const Result<>& synced);
  Step go_on_or_finish(Job& job, Replica& replica);

  ShardContext& context_;
  const ReplicaTable& replicas_;
  ReplicaOwner& owner_;
  std::deque<PartitionId> round_;
  Timer next_round_;
  Lifetime lifetime_;
};

}  // namespace paceline
