#include "sim/faults/ambushes.h"

#include "base/ranges.h"
#include "sim/check/stored_voter.h"
#include "sim/run/choose.h"

namespace paceline::sim {

void Ambushes::lose_data(SimNode& node) {
  nodes_.stop_abruptly(node, Crash::power_cut);
  if (random_.one_in(2)) nodes_.wipe(node, node.log_directories());
  context_.after(any_scale(random_, 1ms, 100ms), [&node] { node.start(); });
}

void Ambushes::keep_down(SimNode& node, Duration duration) {
  node.kill();
  context_.after(duration, [&node] { node.start(); });
}

void Ambushes::provoke_metadata_change() { any_in(random_, context_.topics).change_min_isr(); }

void Ambushes::joiner() {
  const auto partition = context_.any_replicated_partition();
  if (!partition) return;
  SimNode& leader = context_.cluster.node(*partition->leader);
  SimNode& follower = context_.cluster.node(context_.any_follower_of(*partition));
  keep_down(follower, any_scale(random_, 20ms, 1s));
  const auto may_be_proposed = [&leader, &follower] {
    const auto image = leader.metadata();
    return image && follower.is_active_in(*image);
  };
  context_.when(may_be_proposed, [this, &leader, &follower] {
    const std::vector<const Host*> controllers = hosts_of(context_.controllers());
    const bool holds_answer = random_.one_in(2);
    const Duration hold = random_.duration(400ms, 1500ms);
    network_.block(holds_answer ? Traffic::from_to(controllers, {&leader.host()}, controller_port)
                                : Traffic::from_to({&leader.host()}, controllers, controller_port),
                   hold);
    context_.after(random_.duration(20ms, 250ms), [this, &leader, &follower, holds_answer, hold] {
      network_.block(Traffic::between({&leader.host()}, {&follower.host()}, broker_port),
                     hold + 300ms);
      if (!holds_answer) lose_data(follower);
    });
  });
}

void Ambushes::last_replica() {
  const auto partition = context_.any_replicated_partition();
  if (!partition) return;
  for (const NodeId id : without(partition->replicas, {*partition->leader})) {
    SimNode& follower = context_.cluster.node(id);
    context_.after(random_.duration({}, 300ms), [this, &follower] {
      if (random_.one_in(3)) return keep_down(follower, random_.duration(1s, 3s));
      follower.terminate([this, &follower] {
        context_.stage.world.after(random_.duration(1s, 3s), [&follower] { follower.start(); });
      });
    });
  }
  const auto stands_alone = [this, id = partition->id] {
    const PartitionRecord* now = context_.cluster.metadata().find_partition(id);
    return now != nullptr && now->isr.size() == 1;
  };
  context_.when(stands_alone, [this, &leader = context_.cluster.node(*partition->leader)] {
    context_.after(random_.duration({}, 600ms), [this, &leader] { lose_data(leader); });
  });
}

// After kill -9 a replica knows only the high watermark that it last saved.
void Ambushes::new_leader() {
  const auto partition = context_.any_replicated_partition();
  if (!partition) return;
  SimNode& laggard = context_.cluster.node(context_.any_follower_of(*partition));
  std::vector<SimNode*> others;
  for (const NodeId id : without(partition->replicas, {laggard.plan().id})) {
    others.push_back(&context_.cluster.node(id));
  }
  const Duration head_start = random_.duration(100ms, 1s);
  keep_down(laggard, head_start + random_.duration({}, 100ms));
  context_.after(head_start, [this, &laggard, others] {
    for (SimNode* node : others) keep_down(*node, any_scale(random_, 1ms, 200ms));
    network_.delay(Traffic::from_to(hosts_of(others), {&laggard.host()}, broker_port),
                   random_.duration(50ms, 300ms), 3s);
  });
}

void Ambushes::voter() {
  const std::vector<SimNode*> all = context_.controllers();
  SimNode* leader = context_.active_controller();
  if (leader == nullptr || all.size() < 3) return;
  std::vector<SimNode*> majority{leader};
  while (2 * majority.size() < all.size()) majority = united(majority, {any_in(random_, all)});
  const Duration lead = random_.duration(200ms, 800ms);
  network_.block(
      Traffic::between(hosts_of(majority), hosts_of(without(all, majority)), controller_port),
      lead);
  provoke_metadata_change();
  context_.after(lead - 1ms, [this, majority] {
    SimNode& forgetful = *majority.back();
    keep_down(forgetful, any_scale(random_, 1ms, 100ms));
    nodes_.wipe(forgetful, {forgetful.plan().metadata_directory()});
    // They stay just long enough for the wiped one to learn that the cluster exists.
    for (SimNode* node : without(majority, {&forgetful})) {
      network_.block(
          Traffic::between({&node->host()}, hosts_of(without(context_.controllers(), majority)),
                           controller_port),
          1s);
    }
    const auto has_formed = [&forgetful] {
      const Inode* file =
          forgetful.host().disk().inspect(forgetful.plan().metadata_directory() + "/quorum");
      return file != nullptr && StoredVoter::read(file->contents.cached()).knows_cluster;
    };
    context_.when(has_formed, [this, others = without(majority, {&forgetful})] {
      for (SimNode* node : others) keep_down(*node, random_.duration(2s, 4s));
    });
  });
}

void Ambushes::lone_tail() {
  const auto partition = context_.any_replicated_partition();
  if (!partition || !has_one_victim(context_.stage.plan.hazard)) return;
  SimNode& leader = context_.cluster.node(*partition->leader);
  std::vector<SimNode*> followers;
  for (const NodeId id : without(partition->replicas, {*partition->leader})) {
    followers.push_back(&context_.cluster.node(id));
  }
  network_.block(Traffic::from_to({&leader.host()}, hosts_of(followers), broker_port), 150ms);
  context_.after(140ms, [this, &leader, followers, id = partition->id] {
    for (SimNode* follower : followers) keep_down(*follower, random_.duration(1500ms, 3s));
    leader.terminate([this, &leader, id] {
      if (!context_.healed) rot_.rot_last_batch(leader, id);
      leader.start();
    });
  });
}

void Ambushes::expiry(TopicWorkload& topic) {
  if (!topic.plan().retention_bytes) return;
  const auto find_expiring = [&cluster = context_.cluster, &topic]() -> SimNode* {
    const Topic* known = cluster.metadata().find_topic(topic.plan().name);
    if (known == nullptr) return nullptr;
    for (const NodeId id : cluster.metadata().partition(*known, 0).replicas) {
      const auto path = cluster.find_replica(id, {known->id, 0});
      if (path && is_marked_for_expiry(*cluster.node(id).host().disk().inspect(*path)))
        return &cluster.node(id);
    }
    return nullptr;
  };
  const auto strike = [this, &topic](SimNode* node, Crash how) {
    nodes_.stop_abruptly(*node, how);
    context_.after(random_.duration(100ms, 1s), [node] { node->start(); });
    topic.lift_retention();
  };
  context_.when([=] { return find_expiring() != nullptr; },
                [=, this] {
                  SimNode* node = find_expiring();
                  if (random_.one_in(2)) return strike(node, Crash::kill);
                  // The removals have then been made, and not synced.
                  context_.when([=] { return find_expiring() != node; },
                                [=] { strike(node, Crash::power_cut); });
                });
}

void Ambushes::slow_follower() {
  const auto partition = context_.any_replicated_partition();
  if (!partition) return;
  const Host& leader = context_.cluster.node(*partition->leader).host();
  const Host& follower = context_.cluster.node(context_.any_follower_of(*partition)).host();
  const Duration lag_limit = context_.stage.plan.shared_millis("replica.lag.time.max.ms");
  const Duration extra = std::min<Duration>(lag_limit * 3 / 5, 2500ms);
  network_.delay(Traffic::from_to({&leader}, {&follower}, broker_port), extra, 3 * extra);
  context_.stage.timeline.note("reset the connections between {} and {}", leader.name(),
                               follower.name());
  context_.stage.world.network().reset_connections(leader, follower);
}

void Ambushes::active_controller() {
  SimNode* node = context_.active_controller();
  if (node == nullptr) return;
  random_.one_in(2) ? provoke_metadata_change() : nodes_.crash(context_.victim(), Crash::kill);
  context_.after(any_scale(random_, 100us, 50ms), [this, node] {
    const std::uint64_t roll = random_.below(4);
    if (roll == 0) return nodes_.pause(*node);
    if (roll == 1) return network_.isolate(*node);
    nodes_.crash_soon(*node, Crash::power_cut);
  });
}

}  // namespace paceline::sim
