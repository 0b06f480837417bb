#pragma once

#include "sim/run/topic_workload.h"

namespace paceline::sim {

// What every kind of fault needs: a target, and a time.
class FaultContext {
 public:
  FaultContext(Stage& stage, Cluster& cluster, std::deque<TopicWorkload>& topics)
      : stage(stage), random(stage.world.random()), cluster(cluster), topics(topics) {}

  Stage& stage;
  Random& random;
  Cluster& cluster;
  std::deque<TopicWorkload>& topics;
  bool healed = false;

  // Leaders and the active controller get more than their share.
  SimNode& victim();
  SimNode* active_controller();
  std::vector<SimNode*> controllers();
  // One that has a leader and a follower.
  std::optional<PartitionRecord> any_replicated_partition();
  NodeId any_follower_of(const PartitionRecord& partition);
  std::optional<Offset> last_promised(PartitionId partition) const;

  Duration draw_outage();
  // Runs `end` even after healing, and then at once.
  void after_outage(Task end);
  // These do nothing after healing. `when` gives up after a few seconds.
  void after(Duration delay, Task action);
  void when(std::function<bool()> condition, Task action);

 private:
  void poll(std::function<bool()> condition, Task action, Instant deadline);
};

}  // namespace paceline::sim
