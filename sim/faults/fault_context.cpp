#include "sim/faults/fault_context.h"

#include "base/ranges.h"
#include "sim/run/choose.h"

namespace paceline::sim {

SimNode& FaultContext::victim() {
  if (SimNode* node = active_controller(); node != nullptr && random.one_in(5)) return *node;
  std::vector<NodeId> candidates;
  for (const SimNode& node : cluster.nodes()) candidates.push_back(node.plan().id);
  cluster.metadata().for_each_partition([&](const PartitionRecord& partition) {
    if (partition.leader) candidates.push_back(*partition.leader);
  });
  return cluster.node(any_in(random, candidates));
}

SimNode* FaultContext::active_controller() {
  const auto id = cluster.metadata().cluster().controller;
  return id ? &cluster.node(*id) : nullptr;
}

std::vector<SimNode*> FaultContext::controllers() {
  std::vector<SimNode*> nodes;
  for (SimNode& node : cluster.nodes()) {
    if (node.plan().is_controller) nodes.push_back(&node);
  }
  return nodes;
}

std::optional<PartitionRecord> FaultContext::any_replicated_partition() {
  std::vector<PartitionRecord> candidates;
  cluster.metadata().for_each_partition([&](const PartitionRecord& partition) {
    if (partition.leader && partition.replicas.size() > 1) candidates.push_back(partition);
  });
  return candidates.empty() ? std::nullopt : std::optional{any_in(random, candidates)};
}

NodeId FaultContext::any_follower_of(const PartitionRecord& partition) {
  const std::vector<NodeId> followers = without(partition.replicas, {*partition.leader});
  return any_in(random, followers);
}

std::optional<Offset> FaultContext::last_promised(PartitionId partition) const {
  for (const TopicWorkload& topic : topics) {
    if (const auto offset = topic.last_promised(partition)) return offset;
  }
  return std::nullopt;
}

Duration FaultContext::draw_outage() {
  const Duration longest = stage.plan.faults.longest_outage;
  return random.one_in(3) ? random.duration({}, longest / 2) : any_scale(random, 1ms, longest);
}

void FaultContext::after_outage(Task end) {
  stage.world.after(healed ? Duration{} : draw_outage(), std::move(end));
}

void FaultContext::after(Duration delay, Task action) {
  stage.world.after(delay, [this, action = std::move(action)]() mutable {
    if (!healed) action();
  });
}

void FaultContext::when(std::function<bool()> condition, Task action) {
  poll(std::move(condition), std::move(action), stage.world.now() + 3s);
}

void FaultContext::poll(std::function<bool()> condition, Task action, Instant deadline) {
  if (condition()) return action();
  if (stage.world.now() > deadline) return;
  after(1ms, [this, condition = std::move(condition), action = std::move(action),
              deadline]() mutable { poll(std::move(condition), std::move(action), deadline); });
}

}  // namespace paceline::sim
