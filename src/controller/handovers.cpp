#include "controller/handovers.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "controller/partition_change.h"
#include "metadata/describe_change.h"
#include "metadata/replica_condition.h"

namespace paceline {
namespace {

// Two heartbeats. A broker that has frozen since it complained would make a poor successor.
constexpr Duration longest_believed = 1s;
constexpr int most_doublings = 4;

ChangeCause cause_for(ReplicaCondition condition) {
  switch (condition) {
    case ReplicaCondition::damaged:
      return ChangeCause::replica_damaged;
    case ReplicaCondition::full:
      return ChangeCause::disk_full;
    case ReplicaCondition::offline:
      return ChangeCause::replica_offline;
    default:
      return ChangeCause::replica_recovered;
  }
}

Mark mark_for(ChangeCause cause) {
  if (cause == ChangeCause::broker_stalled) return Mark::handed_over_for_stall;
  if (cause == ChangeCause::disk_full) return Mark::handed_over_for_full_disk;
  return cause == ChangeCause::replica_damaged ? Mark::handed_over_for_damage
                                               : Mark::handed_over_for_unreachability;
}

bool is_stalled(const Image& image, NodeId broker) {
  return image.find_broker(broker)->health == BrokerHealth::stalled;
}

void set_health(Draft& draft, NodeId id, BrokerHealth health) {
  BrokerRecord broker = *draft.image().find_broker(id);
  if (std::exchange(broker.health, health) != health) draft.put(broker);
}

bool is_current(const Image& image, NodeId id, BrokerEpoch process) {
  const BrokerRecord* broker = image.find_broker(id);
  return broker != nullptr && broker->epoch == process;
}

}  // namespace

bool Handovers::on_heartbeat(const Image& image, NodeId broker, const Heartbeat& heartbeat,
                             Instant now) {
  if (!heartbeat.epoch || !is_current(image, broker, *heartbeat.epoch)) return false;
  const bool has_recovered = heartbeat.stalled_ms == 0 && is_stalled(image, broker);
  if (has_recovered) {
    heard_well_.insert(broker);
  } else {
    heard_well_.erase(broker);
  }
  if (heartbeat.stalled_ms == 0 && heartbeat.unreachable_leaders.empty()) {
    witnesses_.erase(broker);
    return has_recovered;
  }
  witnesses_.insert_or_assign(broker, Witness{*heartbeat.epoch, heartbeat, now});
  return true;
}

void Handovers::on_report(NodeId broker, BrokerEpoch process, const ConditionReport& report) {
  if (report.condition < ReplicaCondition::sound || report.condition > ReplicaCondition::offline)
    return;
  reports_.insert_or_assign({report.partition, broker}, Reported{process, report.condition});
}

bool Handovers::is_waiting() const {
  return !troubled_.empty() || std::ranges::any_of(offenders_, [](const auto& entry) {
    return entry.second.on_probation;
  });
}

void Handovers::decide(Draft& draft, Instant now) {
  const Image& image = draft.image();
  if (!std::exchange(has_adopted_, true)) adopt(image, now);
  std::erase_if(offenders_,
                [&](const auto& entry) { return image.find_broker(entry.first) == nullptr; });
  std::erase_if(heard_well_, [&](NodeId id) { return image.find_broker(id) == nullptr; });
  std::erase_if(witnesses_, [&](const auto& entry) {
    return now - entry.second.when > longest_believed || !image.is_active(entry.first) ||
           !is_current(image, entry.first, entry.second.process);
  });
  record_conditions(draft);
  record_health(draft, now);

  const auto relieve = [&](PartitionId id) {
    relieve_leader(draft, *image.find_partition(id), now);
    drop_hopeless_followers(draft, *image.find_partition(id));
  };
  std::erase_if(troubled_, [&](PartitionId id) {
    const PartitionRecord* record = image.find_partition(id);
    return record == nullptr || (record->damaged.empty() && record->full.empty());
  });
  if (witnesses_.empty()) {
    std::ranges::for_each(troubled_, relieve);
  } else {
    image.for_each_partition([&](const PartitionRecord& record) { relieve(record.id); });
  }
}

// Takes up what the previous controller left in the metadata.
void Handovers::adopt(const Image& image, Instant now) {
  image.for_each_broker([&](const BrokerRecord& broker) {
    if (broker.health != BrokerHealth::healthy) offenders_[broker.description.id] = {now};
  });
  image.for_each_partition([&](const PartitionRecord& record) {
    if (!record.damaged.empty() || !record.full.empty()) troubled_.insert(record.id);
  });
}

void Handovers::record_conditions(Draft& draft) {
  for (const auto& [key, report] : std::exchange(reports_, {})) {
    const auto [partition, broker] = key;
    const PartitionRecord* record = draft.image().find_partition(partition);
    if (record == nullptr || !contains(record->replicas, broker) ||
        !is_current(draft.image(), broker, report.process)) {
      continue;
    }
    PartitionChange change(draft, *record, cause_for(report.condition));
    change.note_condition(broker, report.condition);
    change.elect_if_leaderless();
    change.commit();
    troubled_.insert(partition);
  }
}

Duration Handovers::probation_of(const Offender& offender) const {
  return rest_ * (1 << offender.repeats);
}

void Handovers::note_trouble(Draft& draft, NodeId broker, BrokerHealth health, Instant now) {
  const auto [entry, is_first] = offenders_.try_emplace(broker, now);
  Offender& offender = entry->second;
  if (!is_first && !offender.on_probation) {
    const bool is_relapse = now - offender.last_trouble < 3 * probation_of(offender);
    offender.repeats = is_relapse ? std::min(offender.repeats + 1, most_doublings) : 0;
  }
  offender.last_trouble = now;
  offender.on_probation = true;
  set_health(draft, broker, std::max(health, draft.image().find_broker(broker)->health));
}

void Handovers::record_health(Draft& draft, Instant now) {
  for (const auto& [id, witness] : witnesses_) {
    if (witness.said.stalled_ms == 0) continue;
    draft.evidence_against(id).stalled_ms = witness.said.stalled_ms;
    if (!is_stalled(draft.image(), id)) {
      draft.warn(fmt::format("broker {} sends heartbeats, but its storage has stalled for {} ms",
                             id, witness.said.stalled_ms));
    }
    note_trouble(draft, id, BrokerHealth::stalled, now);
  }
  for (const NodeId id : std::exchange(heard_well_, {})) {
    if (is_stalled(draft.image(), id)) set_health(draft, id, BrokerHealth::on_probation);
  }
  for (auto& [id, offender] : offenders_) {
    if (!offender.on_probation || now - offender.last_trouble < probation_of(offender)) continue;
    offender.on_probation = false;
    set_health(draft, id, BrokerHealth::healthy);
  }
}

std::vector<NodeId> Handovers::cut_off_from(NodeId broker,
                                            const std::vector<NodeId>& replicas) const {
  std::vector<NodeId> cut_off;
  for (const NodeId id : replicas) {
    const Witness* witness = find_in(witnesses_, id);
    if (witness != nullptr && contains(witness->said.unreachable_leaders, broker))
      cut_off.push_back(id);
  }
  return cut_off;
}

// Electing from the ELR discards what was written with acks=1 since, so it needs a clear case.
std::optional<Handovers::Case> Handovers::case_against(const Image& image,
                                                       const PartitionRecord& record,
                                                       NodeId leader) const {
  if (is_stalled(image, leader)) return Case{ChangeCause::broker_stalled, true};
  // One follower's word may only mean that its own network is at fault.
  const std::vector<NodeId> cut_off = cut_off_from(leader, record.replicas);
  const auto alive =
      std::ranges::count_if(record.replicas, [&](NodeId id) { return image.is_active(id); });
  if (2 * std::ssize(cut_off) > alive) return Case{ChangeCause::leader_unreachable, true};
  if (std::ssize(record.isr) >= record.min_isr &&
      std::ssize(without(record.isr, cut_off)) < record.min_isr) {
    return Case{ChangeCause::leader_unreachable, false};
  }
  if (contains(record.damaged, leader)) return Case{ChangeCause::replica_damaged, true};
  // With too few others to carry on, a prompt refusal is the best that producers can get.
  if (contains(record.full, leader) &&
      std::ssize(without(record.isr, record.full)) >= record.min_isr)
    return Case{ChangeCause::disk_full, false};
  return std::nullopt;
}

std::optional<NodeId> Handovers::successor(const Image& image, const PartitionRecord& record,
                                           const std::vector<NodeId>& candidates, ChangeCause cause,
                                           Instant now) const {
  const auto rank = [&](NodeId id) {
    return std::pair{unfitness_of(image, record, id), cut_off_from(id, record.replicas).size()};
  };
  std::optional<NodeId> best;
  for (const NodeId id : candidates) {
    if (id == record.leader || !may_join_isr(image, record, id)) continue;
    // Such a move cannot bounce: it goes only from a damaged replica to a sound one.
    const bool is_for_damage = cause == ChangeCause::replica_damaged;
    if (is_for_damage && contains(record.damaged, id)) continue;
    if (const Offender* offender = find_in(offenders_, id);
        !is_for_damage && offender != nullptr && offender->on_probation &&
        (cause != ChangeCause::broker_stalled || now - offender->last_trouble < rest_)) {
      reached(Mark::handover_damped);
      continue;
    }
    if (!best || rank(id) < rank(*best)) best = id;
  }
  return best;
}

void Handovers::relieve_leader(Draft& draft, const PartitionRecord& record, Instant now) {
  if (!record.leader) return;
  const NodeId leader = *record.leader;
  const auto found = case_against(draft.image(), record, leader);
  if (!found) return;
  auto next = successor(draft.image(), record, record.isr, found->cause, now);
  if (!next && found->reaches_elr)
    next = successor(draft.image(), record, record.elr, found->cause, now);
  if (!next) return;

  reached(mark_for(found->cause));
  PartitionChange change(draft, record, found->cause);
  change.hand_over(*next);
  if (found->cause == ChangeCause::leader_unreachable)
    change.remark(
        fmt::format("reported by {}", name_brokers(cut_off_from(leader, record.replicas))));
  // A damaged replica still takes new records, so it is worth having in sync.
  if (found->cause != ChangeCause::replica_damaged) {
    change.set_isr(without(change.next().isr, {leader}));
    note_trouble(draft, leader, BrokerHealth::on_probation, now);
  }
  change.commit();
}

// Commits would otherwise wait for them until the lag time is up.
void Handovers::drop_hopeless_followers(Draft& draft, const PartitionRecord& record) {
  if (!record.leader) return;
  std::vector<NodeId> stalled;
  std::ranges::copy_if(record.isr, std::back_inserter(stalled),
                       [&](NodeId id) { return is_stalled(draft.image(), id); });
  // If too few would be left, waiting is no worse, and the stall may be one that all of them share.
  const bool drops_stalled = !stalled.empty() && !contains(stalled, *record.leader) &&
                             std::ssize(record.isr) - std::ssize(stalled) >= record.min_isr;
  if (!drops_stalled && record.full.empty()) return;
  if (drops_stalled) reached(Mark::stalled_follower_dropped);
  PartitionChange change(draft, record,
                         drops_stalled ? ChangeCause::broker_stalled : ChangeCause::disk_full);
  change.set_isr(
      without(record.isr, drops_stalled ? stalled : without(record.full, {*record.leader})));
  change.commit();
}

}  // namespace paceline
