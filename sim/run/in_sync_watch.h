#pragma once

#include "sim/check/topic_history.h"
#include "sim/run/cluster.h"

namespace paceline::sim {

// Checks that every replica which could be elected cleanly, being in the ISR or the ELR, holds the
// last record that clients know to be committed. With flush.messages=1 that means on the platter,
// names included. A broken rule shows here at once, without the run of bad luck that would turn it
// into a loss.
class InSyncWatch {
 public:
  InSyncWatch(Stage& stage, Cluster& cluster, const TopicHistory& history, Uuid topic,
              const TopicPlan& plan);

  // Call it only just after the cluster has been observed.
  Result<> check();

 private:
  struct Watched {
    std::optional<Offset> offset;
    PartitionEpoch epoch{};
    Instant changed_at;
    Instant checked_at;
    std::map<NodeId, ReplicaProbe> probes;
  };

  bool is_due(Watched& watched, const PartitionRecord& partition, Offset offset) const;
  Result<> check_members(Watched& watched, const PartitionRecord& partition, Offset offset);
  Result<std::optional<BatchHeader>> probe(Watched& watched, NodeId node, PartitionId partition,
                                           Offset offset);
  bool has_unreported_loss(const SimNode& node) const;

  Stage& stage_;
  Cluster& cluster_;
  const TopicHistory& history_;
  Uuid topic_;
  Layer layer_;
  std::vector<Watched> partitions_;
};

}  // namespace paceline::sim
