#pragma once

#include "shard/replica_table.h"

namespace paceline {

// Wakes fetches that are waiting for records.
class CommitWatches {
 public:
  using Ticket = std::pair<std::size_t, std::uint64_t>;  // The asker's shard, and its own number.

  // What the fetch saw when it found too little.
  struct Sighting {
    PartitionId partition;
    LeaderEpoch leader_epoch;
    Offset high_watermark;
  };

  explicit CommitWatches(const ReplicaTable& replicas) : replicas_(replicas) {}

  // Calls `wake` once, as soon as any partition differs from its sighting. It may not call back
  // into the shard. Every watch must be cancelled, woken or not.
  void watch(Ticket ticket, const std::vector<Sighting>& sightings, Task wake);
  void cancel(Ticket ticket) { watches_.erase(ticket); }

 private:
  class Watch final : public ReplicaObserver {
   public:
    explicit Watch(Task wake) : wake_(std::move(wake)) {}
    ~Watch() override;

    void observe(Replica& replica);
    void on_replica_event(ReplicaEvent event) override;

   private:
    Task wake_;
    std::vector<std::pair<Replica*, std::weak_ptr<const void>>> roles_;
  };

  const ReplicaTable& replicas_;
  std::map<Ticket, Watch> watches_;
};

}  // namespace paceline
