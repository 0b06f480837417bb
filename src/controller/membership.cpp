#include "controller/membership.h"

#include "base/ranges.h"
#include "controller/agreed_settings.h"
#include "controller/partition_change.h"

namespace paceline {
namespace {

std::optional<PartitionId> first_partition_on(const Image& image, NodeId id) {
  std::optional<PartitionId> held;
  image.for_each_partition([&](const PartitionRecord& record) {
    if (!held && contains(record.replicas, id)) held = record.id;
  });
  return held;
}

void remove_broker(Draft& draft, NodeId id) {
  ClusterRecord cluster = draft.image().cluster();
  std::erase_if(cluster.broker_settings, [&](const auto& own) { return own.broker == id; });
  std::erase(cluster.drained, id);
  std::erase(cluster.retiring, id);
  draft.put(cluster);
  draft.remove_broker(id);
}

void leave_partitions(Draft& draft, NodeId id, ChangeCause cause, bool may_have_lost_records) {
  draft.image().for_each_partition([&](const PartitionRecord& record) {
    if (!contains(record.isr, id) && !contains(record.elr, id)) return;
    PartitionChange change(draft, record, cause);
    change.set_isr(without(record.isr, {id}));
    if (may_have_lost_records) change.distrust(id);
    change.elect_if_leaderless();
    change.commit();
  });
}

void lead_leaderless(Draft& draft, NodeId id, ChangeCause cause) {
  draft.image().for_each_partition([&](const PartitionRecord& record) {
    if (record.leader || !contains(record.replicas, id)) return;
    PartitionChange change(draft, record, cause);
    change.elect_if_leaderless();
    change.commit();
  });
}

// The clock decides nothing about safety here. It only keeps a dead process's delayed request from
// unseating its successor.
bool succeeds(const BrokerDescription& newer, const BrokerDescription& older) {
  return newer.started_at >= older.started_at &&
         std::ranges::any_of(newer.directories,
                             [&](Uuid id) { return contains(older.directories, id); });
}

// Every node will act on what is in the record, so nothing that would trip them may get in.
Result<> check_description(const BrokerDescription& broker) {
  if (raw(broker.id) < 0 || broker.shard_count < 1)
    return failure("its id or shard count is impossible");
  for (const Property& property : broker.settings) {
    const Setting* setting = find_node_setting(property.name);
    if (setting != nullptr && setting->check(property.value) != property.value) {
      return failure("its value of {} is not valid", property.name);
    }
  }
  return {};
}

}  // namespace

void take_over(Draft& draft, NodeId controller, const Properties& file) {
  ClusterRecord cluster = draft.image().cluster();
  if (cluster.id.empty()) {
    cluster.id = Uuid::generate(draft.random()).to_string();
    cluster.format_level = first_format_level;
  }
  cluster.controller = controller;
  ++cluster.controller_epoch;
  draft.put(cluster);
  settle_agreed_settings(draft, file);
}

std::expected<void, RegistrationRefused> register_broker(Draft& draft, const Register& request,
                                                         bool old_session_alive,
                                                         const Properties& file) {
  const BrokerDescription& broker = request.broker;
  if (const Result<> valid = check_description(broker); !valid)
    return std::unexpected(RegistrationRefused{valid.error().message, true});
  if (request.epoch && draft.image().find_broker(broker.id) == nullptr)
    return std::unexpected(RegistrationRefused{"it has been unregistered", true});
  bool stopped_cleanly = false;
  if (const BrokerRecord* old = draft.image().find_broker(broker.id)) {
    if (old->description.incarnation == broker.incarnation) {
      // A controller of an earlier release leaves it out.
      BrokerRecord known = *old;
      if (std::exchange(known.description.format_level, broker.format_level) != broker.format_level)
        draft.put(known);
      return {};
    }
    // A process that has been replaced holds state from before that, and must never come back.
    const bool was_replaced = request.epoch.has_value();
    if (was_replaced && old->description.incarnation.is_zero()) {
      return std::unexpected(RegistrationRefused{
          "the metadata has been restored since this process started; start it again", true});
    }
    if (was_replaced || (old_session_alive && !succeeds(broker, old->description))) {
      return std::unexpected(
          RegistrationRefused{fmt::format("another process, at {}, has registered with node.id {}",
                                          peer_endpoint_of(*old).to_string(), broker.id),
                              was_replaced});
    }
    stopped_cleanly = request.clean_stop_epoch == old->epoch;
  }
  // One draft is committed at a time, so this is above every earlier epoch.
  const BrokerEpoch epoch{raw(draft.image().index()) + 1};
  draft.put(BrokerRecord{.description = broker, .epoch = epoch, .state = BrokerState::fenced});
  leave_partitions(draft, broker.id, ChangeCause::broker_restarted, !stopped_cleanly);
  settle_agreed_settings(draft, file);
  return {};
}

void set_broker_state(Draft& draft, NodeId id, BrokerState state, ChangeCause cause) {
  BrokerRecord broker = *draft.image().find_broker(id);
  if (std::exchange(broker.state, state) == state) return;
  draft.put(broker);
  if (state == BrokerState::active) {
    lead_leaderless(draft, id, cause);
  } else {
    leave_partitions(draft, id, cause, false);
  }
}

void set_broker_reachable(Draft& draft, NodeId id, bool reachable) {
  BrokerRecord broker = *draft.image().find_broker(id);
  if (std::exchange(broker.reachable, reachable) != reachable) draft.put(broker);
}

void unregister_retired(Draft& draft, const std::function<bool(NodeId)>& is_alive) {
  for (const NodeId id : std::vector{draft.image().cluster().retiring}) {
    if (!is_alive(id) && !draft.image().is_online(id) && !first_partition_on(draft.image(), id))
      remove_broker(draft, id);
  }
}

UnregisterBrokerResponse decide(Draft& draft, const UnregisterBrokerRequest& request) {
  const Image& image = draft.image();
  const NodeId id = request.broker;
  const auto held = first_partition_on(image, id);
  const auto refused = [&](ErrorCode code, std::string_view why) {
    return UnregisterBrokerResponse{.error = code,
                                    .message = fmt::format("Broker {} {}.", id, why)};
  };
  if (image.find_broker(id) == nullptr)
    return refused(ErrorCode::broker_id_not_registered, "is not registered");
  if (image.is_online(id)) return refused(ErrorCode::invalid_request, "is running. Stop it first");
  if (held) {
    return refused(
        ErrorCode::invalid_request,
        fmt::format("is a replica of {}. Reassign its partitions first", image.name_of(*held)));
  }
  remove_broker(draft, id);
  return {};
}

}  // namespace paceline
