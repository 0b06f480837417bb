#pragma once

#include "sim/faults/node_faults.h"

namespace paceline::sim {

// Damages bytes that are on the platter. A running broker rightly trusts its page cache for what it
// wrote or replayed a moment ago, so there a batch is picked first, and struck only if nothing has
// disturbed it or the broker by the time that it must have gone cold.
class Rot {
 public:
  Rot(FaultContext& context, DamageLimit& limit, NodeFaults& nodes);

  void strike();
  void rot_last_batch(SimNode& node, PartitionId partition);  // It must not be running.

 private:
  // The front of a segment, as it was when it was picked.
  struct Target {
    SimNode* node;
    std::string path;
    std::vector<PlacedBatch> batches;  // Never empty.
    std::uint32_t checksum;
    bool is_whole_file;
    Instant picked_at;
  };

  void rot_running_replica(SimNode& node, PartitionId partition);
  void rot_stopped_replica(SimNode& node, PartitionId partition);
  void rot_several_replicas(const PartitionRecord& partition);
  bool rot_an_index(SimNode& node, PartitionId partition);
  void rot_small_file(SimNode& node, PartitionId partition);
  void rot_quorum_file(SimNode& node);

  std::optional<Target> pick(SimNode& node, PartitionId partition, Offset from, Offset below,
                             bool newest = false);
  bool is_still_there(const Target& target) const;
  Offset checkpointed_end(SimNode& node, PartitionId partition);
  const Inode* directory_of(SimNode& node, PartitionId partition, std::string& path);
  void damage(const Target& target);
  void flip_bit_in(const Target& target, const PlacedBatch& batch);
  void flip_any_bit(SimNode& node, const std::string& path, PartitionId partition);
  void flip_bit(SimNode& node, const std::string& path, std::size_t position);
  void invite_reader(PartitionId partition);

  FaultContext& context_;
  DamageLimit& limit_;
  NodeFaults& nodes_;
  Random& random_;
  Duration cooling_time_;
};

}  // namespace paceline::sim
