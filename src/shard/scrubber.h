#pragma once

#include <set>

#include "shard/replica_table.h"

namespace paceline {

// Looks for damage in a shard's logs. It reads all of them slowly, in passes, and at full speed any
// segment that has come under suspicion.
class Scrubber {
 public:
  Scrubber(ShardContext& context, const ReplicaTable& replicas);

  void investigate(PartitionId partition);

 private:
  struct Job {
    PartitionId partition;
    std::weak_ptr<const void> log;
    Survey survey;
  };

  // `done` gets the replica, or null if the job has failed or its log has been cut or closed.
  void advance(Job job, std::size_t bytes, Callback<Job, Replica*> done);

  void continue_pass();
  std::optional<Job> next_in_pass();
  void continue_investigation();

  ShardContext& context_;
  const ReplicaTable& replicas_;
  const std::size_t bytes_per_second_;

  std::optional<Job> in_pass_;
  PartitionId next_partition_;
  Offset next_offset_{};
  Timer pass_;

  std::set<PartitionId> suspects_;
  std::optional<Job> in_investigation_;
  bool is_investigating_ = false;
  Timer investigation_;

  Lifetime lifetime_;
};

}  // namespace paceline
