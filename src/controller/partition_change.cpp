#include "controller/partition_change.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "metadata/describe_change.h"
#include "metadata/replica_condition.h"

namespace paceline {

PartitionChange::PartitionChange(Draft& draft, const PartitionRecord& current, ChangeCause cause)
    : draft_(draft), current_(current), next_(current) {
  next_.cause = cause;
}

void PartitionChange::set_isr(const std::vector<NodeId>& members) {
  std::vector<NodeId> isr = without(next_.replicas, without(next_.replicas, members));
  if (std::ssize(isr) >= next_.min_isr) {
    // The high watermark may move again, and leave the others behind.
    next_.elr.clear();
    next_.last_known.clear();
  } else {
    next_.elr = without(united(next_.elr, next_.isr), isr);
    next_.last_known = without(next_.last_known, isr);
  }
  next_.isr = std::move(isr);
  if (next_.leader && !contains(next_.isr, *next_.leader)) next_.leader.reset();
}

void PartitionChange::distrust(NodeId broker) {
  if (std::erase(next_.elr, broker) > 0) next_.last_known = united(next_.last_known, {broker});
}

void PartitionChange::set_min_isr(std::int32_t min_isr) {
  if (min_isr == next_.min_isr) return;
  next_.min_isr = min_isr;
  // The ELR's guarantee came from the old minimum.
  next_.last_known = united(next_.last_known, std::exchange(next_.elr, {}));
  set_isr(next_.isr);
}

void PartitionChange::note_condition(NodeId replica, ReplicaCondition condition) {
  if (condition_of(next_, replica) == condition) return;
  set_condition(next_, replica, condition);
  if (condition != ReplicaCondition::offline) return;
  set_isr(without(next_.isr, {replica}));
  distrust(replica);
  // What the leader knows of that log, and what it reported for a comparison, no longer holds.
  restarts_followers_ = true;
}

void PartitionChange::hand_over(NodeId successor) {
  if (contains(next_.elr, successor)) return lead_alone(successor);
  INVARIANT(contains(next_.isr, successor), "handing over to a replica that may lack records");
  next_.leader = successor;
}

Unfitness unfitness_of(const Image& image, const PartitionRecord& record, NodeId replica) {
  const BrokerHealth health = image.find_broker(replica)->health;
  return {health == BrokerHealth::stalled, condition_of(record, replica), image.is_drained(replica),
          health};
}

std::optional<NodeId> PartitionChange::fittest_of(const std::vector<NodeId>& candidates) const {
  const Image& image = draft_.image();
  std::optional<NodeId> best;
  for (const NodeId id : next_.replicas) {
    if (!contains(candidates, id) || !image.is_active(id) || contains(next_.offline, id)) continue;
    if (!best || unfitness_of(image, next_, id) < unfitness_of(image, next_, *best)) best = id;
  }
  return best;
}

void PartitionChange::lead_alone(NodeId winner) {
  set_isr({winner});
  next_.leader = winner;
}

void PartitionChange::elect_if_leaderless() {
  if (!next_.leader) next_.leader = fittest_of(next_.isr);
  if (next_.leader) return;
  if (const auto eligible = fittest_of(next_.elr)) {
    reached(Mark::elected_from_elr);
    return lead_alone(*eligible);
  }
  const Image& image = draft_.image();
  if (image.topic_layers(*image.find_topic(next_.id.topic))
          .flag("unclean.leader.election.enable")) {
    elect_unclean();
  }
}

void PartitionChange::elect_preferred() {
  const NodeId preferred = next_.replicas.front();
  if (next_.leader == preferred || !contains(next_.isr, preferred)) return;
  // Or it would only have to hand over again.
  if (!may_join_isr(draft_.image(), next_, preferred) || contains(next_.damaged, preferred) ||
      draft_.image().is_drained(preferred))
    return;
  reached(Mark::elected_preferred);
  next_.leader = preferred;
}

void PartitionChange::elect_unclean() {
  const auto winner = fittest_of(next_.replicas);
  if (!next_.leader && winner) elect_unclean(*winner);
}

void PartitionChange::elect_unclean(NodeId winner) {
  reached(Mark::elected_unclean);
  lead_alone(winner);
  // What the others hold is no longer the partition's history.
  next_.elr.clear();
  next_.last_known.clear();
  // The new cause would hide why the last leader went.
  if (current_.leader) remark_ = explain(next_.cause);
  next_.cause = ChangeCause::unclean_election;
}

void PartitionChange::elect_best_log(NodeId winner) {
  INVARIANT(awaits_log_comparison(next_), "comparing logs although a replica is known to be whole");
  reached(Mark::elected_best_log);
  lead_alone(winner);
}

std::int32_t effective_min_isr(const Image& image, const Topic& topic,
                               std::size_t replication_factor) {
  SettingLayers layers = image.cluster_layers();
  layers.topic = &topic.settings;
  layers.replication_factor = replication_factor;
  return static_cast<std::int32_t>(
      std::min(layers.size("min.insync.replicas"), replication_factor));
}

void PartitionChange::reassign(const std::vector<NodeId>& target) {
  next_.adding = united(next_.adding, without(target, next_.replicas));
  next_.removing = without(next_.replicas, target);
  next_.replicas = united(target, next_.removing);
  next_.isr = without(next_.replicas, without(next_.replicas, next_.isr));
}

void PartitionChange::cancel_reassignment() {
  reached(Mark::reassignment_cancelled);
  keep_only(without(next_.replicas, next_.adding));
}

void PartitionChange::keep_only(const std::vector<NodeId>& replicas) {
  const std::vector<NodeId> gone = without(next_.replicas, replicas);
  for (auto* list : {&next_.replicas, &next_.isr, &next_.elr, &next_.last_known, &next_.damaged,
                     &next_.full, &next_.offline})
    *list = without(*list, gone);
  next_.adding.clear();
  next_.removing.clear();
  const Image& image = draft_.image();
  set_min_isr(effective_min_isr(image, *image.find_topic(next_.id.topic), replicas.size()));
  set_isr(next_.isr);
  elect_if_leaderless();
}

void PartitionChange::complete_reassignment_if_safe() {
  if (!is_being_reassigned(next_)) return;
  const std::vector<NodeId> target = without(next_.replicas, next_.removing);
  const std::vector<NodeId> behind = without(target, next_.isr);
  // With fewer replicas than before, there is none to spare.
  const bool shrinks = target.size() < replication_factor_of(next_);
  if (shrinks ? !behind.empty() : without(behind, next_.adding) != behind) return;
  // The replicas that go may be the only other whole copies.
  const Image& image = draft_.image();
  if (std::ssize(without(without(target, behind), next_.damaged)) <
      effective_min_isr(image, *image.find_topic(next_.id.topic), target.size()))
    return reached(Mark::reassignment_waited_for_min_isr);
  reached(Mark::reassignment_completed);
  keep_only(target);
}

bool PartitionChange::commit() {
  complete_reassignment_if_safe();
  current_.cause = next_.cause;
  if (next_ == current_) return false;
  commit_always();
  return true;
}

void PartitionChange::commit_always() {
  complete_reassignment_if_safe();
  INVARIANT(next_.leader ? contains(next_.isr, *next_.leader) : next_.isr.empty(),
            "{} would have a leader outside its ISR", draft_.image().name_of(next_.id));
  next_.epoch = successor(current_.epoch);
  // A replica that goes and comes back has deleted its log, and the leader must forget its
  // progress.
  if (next_.leader != current_.leader || next_.replicas != current_.replicas || restarts_followers_)
    next_.leader_epoch = successor(current_.leader_epoch);
  draft_.put(next_);
  record_history();
}

void PartitionChange::record_history() {
  std::vector<NodeId> losers = without(current_.isr, next_.isr);
  if (next_.leader == current_.leader && losers.empty() && next_.isr.size() == current_.isr.size())
    return;
  HistoryEvent event{.partition = next_.id,
                     .cause = next_.cause,
                     .old_leader = current_.leader,
                     .leader = next_.leader,
                     .leader_epoch = next_.leader_epoch,
                     .old_isr = current_.isr,
                     .isr = next_.isr,
                     .removed = without(losers, next_.replicas),
                     .min_isr = next_.min_isr,
                     .remark = remark_};
  if (current_.leader && current_.leader != next_.leader)
    losers = united(losers, {*current_.leader});
  for (const NodeId id : losers) {
    Evidence evidence = draft_.evidence_against(id);
    if (const auto cited = std::ranges::find(evidence_, id, &Evidence::broker);
        cited != evidence_.end())
      evidence = {id, cited->silent_ms, cited->behind_ms, cited->records_behind,
                  evidence.stalled_ms};
    if (evidence != Evidence{id}) event.evidence.push_back(evidence);
  }
  draft_.put(std::move(event));
}

}  // namespace paceline
