#include "sim/run/fault_injector.h"

#include "base/text.h"
#include "sim/run/choose.h"

namespace paceline::sim {

FaultInjector::FaultInjector(Stage& stage, Cluster& cluster, Admin& admin,
                             std::deque<TopicWorkload>& topics)
    : stage_(stage),
      random_(stage.world.random()),
      cluster_(cluster),
      admin_(admin),
      topics_(topics) {
  for (const SimNode& node : cluster.nodes()) hosts_.push_back(&node.host());
  for (const std::string& name : stage.plan.client_hosts) hosts_.push_back(&stage.world.host(name));
}

// Mostly once the cluster has formed, but sometimes while it is forming.
void FaultInjector::start() {
  stage_.world.after(random_.one_in(4) ? 0s : 2s, [this] { plan_next_fault(); });
}

void FaultInjector::heal() {
  healed_ = true;
  stage_.timeline.note("heal everything");
  stage_.world.network().heal();
  for (SimNode& node : cluster_.nodes()) {
    node.host().disk().set_crash_point(0, nullptr);
    node.resume();
    node.start();
  }
}

void FaultInjector::plan_next_fault() {
  // The hard bugs need a second fault while the cluster is still dealing with the first.
  const Duration gap = random_.one_in(3) ? any_scale(random_, 100us, 500ms)
                                         : random_.duration({}, 3 * stage_.plan.faults.mean_gap);
  stage_.world.after(gap, [this] {
    if (healed_) return;
    inject(any_in(random_, stage_.plan.faults.urn));
    plan_next_fault();
  });
}

void FaultInjector::inject(Fault fault) {
  switch (fault) {
    case Fault::kill:
      return crash_soon(victim(), Crash::kill);
    case Fault::kill_all:
      for (SimNode& node : cluster_.nodes()) crash(node, Crash::kill);
      return;
    case Fault::terminate:
      return terminate(victim());
    case Fault::terminate_all:
      for (SimNode& node : cluster_.nodes()) terminate(node);
      return;
    case Fault::pause:
      return pause(victim());
    case Fault::power_cut:
      if (SimNode* node = victim_of_power_cut()) crash_soon(*node, Crash::power_cut);
      return;
    case Fault::blackout:
      for (SimNode& node : cluster_.nodes()) {
        crash(node, node.plan().may_lose_power ? Crash::power_cut : Crash::kill);
      }
      return;
    case Fault::cut_link:
      return cut_link();
    case Fault::isolate:
      return isolate();
    case Fault::split:
      return split();
    case Fault::reset_connections:
      return reset_connections();
    case Fault::change_min_isr:
      return any_in(random_, topics_).change_min_isr();
    case Fault::elect_leaders:
      return admin_.elect_preferred_leaders();
    case Fault::recreate_topic:
      return any_in(random_, topics_).recreate();
    case Fault::restart_clients:
      return any_in(random_, topics_).restart_clients();
    case Fault::count:
      return;
  }
}

// Leaders and the active controller get more than their share.
SimNode& FaultInjector::victim() {
  std::vector<NodeId> candidates;
  for (const SimNode& node : cluster_.nodes()) candidates.push_back(node.plan().id);
  const Image& metadata = cluster_.metadata();
  if (const auto id = metadata.cluster().controller; id && random_.one_in(5)) {
    return cluster_.node(*id);
  }
  metadata.for_each_partition([&](const PartitionRecord& partition) {
    if (partition.leader) candidates.push_back(*partition.leader);
  });
  return cluster_.node(any_in(random_, candidates));
}

SimNode* FaultInjector::victim_of_power_cut() {
  for (int tries = 0; tries < 10; ++tries) {
    if (SimNode& node = victim(); node.plan().may_lose_power) return &node;
  }
  return nullptr;
}

void FaultInjector::after_outage(Task end) {
  const Duration longest = stage_.plan.faults.longest_outage;
  const Duration outage =
      random_.one_in(3) ? random_.duration({}, longest / 2) : any_scale(random_, 1ms, longest);
  stage_.world.after(healed_ ? Duration{} : outage, std::move(end));
}

void FaultInjector::crash_soon(SimNode& node, Crash how) {
  if (!node.is_running() || random_.one_in(2)) return crash(node, how);
  node.crash_after_disk_changes(random_.below(30), [this, &node, how] { crash(node, how); });
}

void FaultInjector::crash(SimNode& node, Crash how) {
  if (how == Crash::kill) {
    node.kill();
  } else {
    for (TopicWorkload& topic : topics_) topic.on_power_cut(node.plan().id);
    node.cut_power();
  }
  restart_later(node);
}

// Start-up and shutdown are short and full of disk work, so chance alone would seldom strike there.
void FaultInjector::restart_later(SimNode& node) {
  after_outage([this, &node] {
    node.start();
    if (healed_ || !random_.one_in(10)) return;
    crash_soon(node, node.plan().may_lose_power ? Crash::power_cut : Crash::kill);
  });
}

void FaultInjector::terminate(SimNode& node) {
  node.terminate([this, &node] {
    const bool loses_power = !healed_ && node.plan().may_lose_power && random_.one_in(3);
    loses_power ? crash(node, Crash::power_cut) : restart_later(node);
  });
  if (!random_.one_in(8)) return;
  const Crash how = node.plan().may_lose_power ? Crash::power_cut : Crash::kill;
  node.crash_after_disk_changes(random_.below(30), [this, &node, how] { crash(node, how); });
}

void FaultInjector::pause(SimNode& node) {
  node.pause();
  after_outage([&node] { node.resume(); });
}

void FaultInjector::cut_link() {
  const Host* from = &victim().host();
  const Host* to = any_in(random_, hosts_);
  if (from == to) return;
  if (random_.one_in(2)) std::swap(from, to);
  if (random_.one_in(2)) {
    block_for_a_while({{from, to}}, fmt::format("from {} to {}", from->name(), to->name()));
  } else {
    block_for_a_while({{from, to}, {to, from}},
                      fmt::format("between {} and {}", from->name(), to->name()));
  }
}

// Clients may still reach it, and then a deposed leader goes on taking writes.
void FaultInjector::isolate() {
  const Host* lonely = &victim().host();
  const bool from_clients = random_.one_in(3);
  const bool inward = !random_.one_in(4);
  const bool outward = !inward || !random_.one_in(3);
  std::vector<Link> links;
  for (const Host* other :
       std::span(hosts_).first(from_clients ? hosts_.size() : cluster_.nodes().size())) {
    if (other == lonely) continue;
    if (inward) links.emplace_back(other, lonely);
    if (outward) links.emplace_back(lonely, other);
  }
  const std::string_view others = from_clients ? "everyone" : "the other nodes";
  if (inward && outward) {
    block_for_a_while(std::move(links), fmt::format("between {} and {}", lonely->name(), others));
  } else {
    block_for_a_while(std::move(links),
                      fmt::format("from {} to {}", inward ? others : lonely->name(),
                                  inward ? lonely->name() : others));
  }
}

void FaultInjector::split() {
  std::array<std::vector<const Host*>, 2> sides;
  std::vector<std::string> names;
  for (const Host* host : hosts_) any_in(random_, sides).push_back(host);
  std::vector<Link> links;
  for (const Host* one : sides[0]) {
    names.push_back(one->name());
    for (const Host* other : sides[1]) links.insert(links.end(), {{one, other}, {other, one}});
  }
  if (links.empty()) return;
  block_for_a_while(std::move(links), fmt::format("between {} and the rest", join(names)));
}

void FaultInjector::block_for_a_while(std::vector<Link> links, std::string what) {
  stage_.timeline.note("block traffic {}", what);
  for (const auto& [from, to] : links) stage_.world.network().block(*from, *to);
  after_outage([this, links = std::move(links), what = std::move(what)] {
    if (healed_) return;
    stage_.timeline.note("unblock traffic {}", what);
    for (const auto& [from, to] : links) stage_.world.network().unblock(*from, *to);
  });
}

void FaultInjector::reset_connections() {
  const Host& host = victim().host();
  const auto one_in = random_.between<std::uint64_t>(1, 3);
  stage_.timeline.note("reset one in {} of the connections of {}", one_in, host.name());
  for (const Host* other : hosts_) stage_.world.network().reset_connections(host, *other, one_in);
}

}  // namespace paceline::sim
