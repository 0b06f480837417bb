#include "controller/partition_change.h"

#include "base/marks.h"
#include "base/ranges.h"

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

std::optional<NodeId> PartitionChange::first_active_in(
    const std::vector<NodeId>& candidates) const {
  for (const NodeId id : next_.replicas) {
    if (contains(candidates, id) && draft_.image().is_active(id)) return id;
  }
  return std::nullopt;
}

void PartitionChange::lead_alone(NodeId winner) {
  set_isr({winner});
  next_.leader = winner;
}

void PartitionChange::elect_if_leaderless() {
  if (!next_.leader) next_.leader = first_active_in(next_.isr);
  if (next_.leader) return;
  if (const auto eligible = first_active_in(next_.elr)) {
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
  reached(Mark::elected_preferred);
  next_.leader = preferred;
}

void PartitionChange::elect_unclean() {
  const auto winner = first_active_in(next_.replicas);
  if (next_.leader || !winner) return;
  reached(Mark::elected_unclean);
  lead_alone(*winner);
  // What the others hold is no longer the partition's history.
  next_.elr.clear();
  next_.last_known.clear();
  next_.cause = ChangeCause::unclean_election;
}

void PartitionChange::elect_best_log(NodeId winner) {
  INVARIANT(awaits_log_comparison(next_), "comparing logs although a replica is known to be whole");
  reached(Mark::elected_best_log);
  lead_alone(winner);
}

bool PartitionChange::commit() {
  current_.cause = next_.cause;
  if (next_ == current_) return false;
  commit_always();
  return true;
}

void PartitionChange::commit_always() {
  INVARIANT(next_.leader ? contains(next_.isr, *next_.leader) : next_.isr.empty(),
            "{} would have a leader outside its ISR", draft_.image().name_of(next_.id));
  next_.epoch = successor(current_.epoch);
  if (next_.leader != current_.leader) next_.leader_epoch = successor(current_.leader_epoch);
  draft_.put(next_);
}

}  // namespace paceline
