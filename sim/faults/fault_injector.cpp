#include "sim/faults/fault_injector.h"

#include "sim/run/choose.h"

namespace paceline::sim {

// Mostly once the cluster has formed, but sometimes while it is forming.
void FaultInjector::start() {
  context_.after(context_.random.one_in(4) ? 0s : 2s, [this] { plan_next_fault(); });
}

void FaultInjector::heal() {
  context_.healed = true;
  World& world = context_.stage.world;
  context_.stage.timeline.note("heal everything");
  world.network().heal();
  for (const std::string& name : context_.stage.plan.client_hosts) {
    world.host(name).set_clock_error({});
  }
  for (SimNode& node : context_.cluster.nodes()) {
    node.host().set_clock_error({});
    node.host().disk().set_crash_point(0, nullptr);
    for (const std::string& directory : node.plan().directories()) node.volume(directory).heal();
    node.resume();
    node.has_met_disk_failure() ? nodes_.restart(node) : node.start();
  }
}

void FaultInjector::wind_down() {
  if (!context_.cluster.metadata().cluster_settings().empty()) admin_.set_throttle(std::nullopt);
  operations_.wind_down();
}

void FaultInjector::plan_next_fault() {
  Random& random = context_.random;
  const FaultPlan& plan = context_.stage.plan.faults;
  // The hard bugs need a second fault while the cluster is still dealing with the first.
  const Duration gap =
      random.one_in(3) ? any_scale(random, 100us, 500ms) : random.duration({}, 3 * plan.mean_gap);
  context_.after(gap, [this, &random, &plan] {
    inject(any_in(random, plan.urn));
    plan_next_fault();
  });
}

// Another broker can be damaged only when the last one is whole again.
SimNode& FaultInjector::victim_of_damage() {
  SimNode* current = limit_.current_victim();
  return current != nullptr && context_.random.one_in(3) ? *current : context_.victim();
}

Host& FaultInjector::any_host() {
  if (!context_.random.one_in(4)) return context_.victim().host();
  return context_.stage.world.host(any_in(context_.random, context_.stage.plan.client_hosts));
}

void FaultInjector::inject(Fault fault) {
  std::deque<SimNode>& nodes = context_.cluster.nodes();
  TopicWorkload& topic = any_in(context_.random, context_.topics);
  switch (fault) {
    case Fault::kill:
      return nodes_.crash_soon(context_.victim(), Crash::kill);
    case Fault::kill_all:
      for (SimNode& node : nodes) nodes_.crash(node, Crash::kill);
      return;
    case Fault::terminate:
      return nodes_.terminate(context_.victim());
    case Fault::terminate_all:
      for (SimNode& node : nodes) nodes_.terminate(node);
      return;
    case Fault::pause:
      return nodes_.pause(context_.victim());
    case Fault::power_cut:
      return nodes_.crash_soon(victim_of_damage(), Crash::power_cut);
    case Fault::blackout:
      // If only one broker may lose power, it is the first to be asked about.
      nodes_.crash(victim_of_damage(), Crash::power_cut);
      for (SimNode& node : nodes) nodes_.crash(node, Crash::power_cut);
      return;
    case Fault::cut_link:
      return network_.cut_link();
    case Fault::isolate:
      return network_.isolate(context_.victim());
    case Fault::split:
      return network_.split();
    case Fault::cut_off_leader:
      return network_.cut_off_leader();
    case Fault::delay:
      return context_.random.one_in(3) ? ambushes_.slow_follower() : network_.slow_down();
    case Fault::reset_connections:
      return network_.reset_connections();
    case Fault::depose_controller:
      return ambushes_.active_controller();
    case Fault::jump_clock:
      return nodes_.jump_clock(any_host());
    case Fault::fill_disk:
      return disks_.fill(context_.victim());
    case Fault::fail_disk:
      return disks_.fail(victim_of_damage());
    case Fault::stall_disk:
      return disks_.stall(context_.victim());
    case Fault::rot:
      return context_.random.one_in(8) ? ambushes_.lone_tail() : rot_.strike();
    case Fault::wipe:
      return disks_.wipe(victim_of_damage());
    case Fault::ambush_joiner:
      return ambushes_.joiner();
    case Fault::ambush_last_replica:
      return ambushes_.last_replica();
    case Fault::ambush_new_leader:
      return ambushes_.new_leader();
    case Fault::ambush_voter:
      return ambushes_.voter();
    case Fault::ambush_expiry:
      return ambushes_.expiry(topic);
    case Fault::flood:
      return topic.flood_with_producers();
    case Fault::change_min_isr:
      return topic.change_min_isr();
    case Fault::elect_leaders:
      return admin_.elect_preferred_leaders();
    case Fault::recreate_topic:
      return topic.recreate();
    case Fault::restart_clients:
      return topic.restart_clients();
    case Fault::reassign:
      return moves_.reassign();
    case Fault::cancel_reassignments:
      return moves_.cancel_all();
    case Fault::throttle:
      return moves_.throttle();
    case Fault::delete_records:
      return topic.delete_records();
    case Fault::drain:
      return operations_.drain();
    case Fault::rebalance:
      return operations_.rebalance();
    case Fault::decommission:
      return operations_.decommission();
    case Fault::force_election:
      return operations_.force_election();
    case Fault::count:
      return;
  }
}

}  // namespace paceline::sim
