#include "sim/check/history_check.h"

#include <numeric>

#include "base/ranges.h"
#include "base/text.h"
#include "metadata/describe_change.h"
#include "restore/generation.h"

namespace paceline::sim {
namespace {

using Events = std::vector<const HistoryEvent*>;

struct Standing {
  std::optional<NodeId> leader;
  std::vector<NodeId> isr;

  // A reassignment reorders the ISR, which is no event.
  bool operator==(const Standing& other) const {
    return leader == other.leader && std::ranges::is_permutation(isr, other.isr);
  }
};

Evidence evidence_in(const HistoryEvent& event, NodeId broker) {
  const auto found = std::ranges::find(event.evidence, broker, &Evidence::broker);
  return found != event.evidence.end() ? *found : Evidence{broker};
}

// Any change can also complete a reassignment, which removes replicas and perhaps the leader.
bool fits_its_cause(const HistoryEvent& event, const HistoryFacts& facts) {
  const std::vector<NodeId> left = without(event.old_isr, event.isr);
  const std::vector<NodeId> evicted = without(left, event.removed);
  const std::vector<NodeId> joined = without(event.isr, event.old_isr);
  const bool keeps_leader = event.leader == event.old_leader ||
                            (event.old_leader && contains(event.removed, *event.old_leader));
  const auto was_silent_for = [&](Duration limit) {
    return [&, limit](NodeId id) { return evidence_in(event, id).silent_ms >= to_millis(limit); };
  };
  const auto has_lagged = [&](NodeId id) {
    const Evidence evidence = evidence_in(event, id);
    return evidence.records_behind > 0 && evidence.behind_ms >= to_millis(facts.lag_limit);
  };
  const auto has_fallen_silent = [&](NodeId id) {
    return was_silent_for(facts.lag_limit)(id) ||
           (has_lagged(id) && was_silent_for(facts.lag_limit / 2)(id));
  };
  switch (event.cause) {
    case ChangeCause::follower_caught_up:
      return !joined.empty() && evicted.empty() && keeps_leader;
    case ChangeCause::follower_lagged:
      return !left.empty() && joined.empty() && keeps_leader &&
             std::ranges::all_of(evicted, has_lagged);
    case ChangeCause::follower_silent:
      return joined.empty() && keeps_leader && std::ranges::any_of(left, has_fallen_silent);
    case ChangeCause::broker_silent:
      return evicted.size() <= 1 &&
             std::ranges::any_of(left, was_silent_for(facts.session_timeout));
    case ChangeCause::broker_died:
    case ChangeCause::broker_stopping:
    case ChangeCause::broker_restarted:
      return evicted.size() <= 1 && !std::ranges::all_of(left, facts.has_run_throughout);
    case ChangeCause::broker_returned:
    case ChangeCause::best_log_election:
      return !event.old_leader && event.leader;
    case ChangeCause::unclean_election:
      return event.leader && !contains(event.old_isr, *event.leader);
    case ChangeCause::preferred_election:
    case ChangeCause::broker_drained:
      return evicted.empty() && joined.empty() && event.leader != event.old_leader;
    case ChangeCause::broker_stalled:
    case ChangeCause::disk_full:
    case ChangeCause::replica_offline:
      return !left.empty() || !event.old_leader;
    case ChangeCause::leader_unreachable:
      return event.old_leader && contains(left, *event.old_leader) && !event.remark.empty();
    case ChangeCause::replica_damaged:
      return event.leader != event.old_leader;
    default:
      return evicted.empty() && (!event.old_leader || (keeps_leader && !event.removed.empty()));
  }
}

// For a partition that changed just once, both records are known.
bool fits_its_records(const HistoryEvent& event, const PartitionRecord& old,
                      const PartitionRecord& now) {
  const bool admits_loss =
      event.cause == ChangeCause::unclean_election || event.cause == ChangeCause::best_log_election;
  const std::vector<NodeId> left = without(old.isr, now.isr);
  const std::vector<NodeId> evicted = without(left, event.removed);
  if (event.cause == ChangeCause::disk_full && !without(evicted, now.full).empty()) return false;
  if (event.cause == ChangeCause::replica_offline && !without(evicted, now.offline).empty())
    return false;
  // A joiner leads at once if it completes a move away from the leader.
  const std::vector<NodeId> whole =
      event.cause == ChangeCause::follower_caught_up ? now.isr : united(old.isr, old.elr);
  return event.cause == now.cause && event.leader_epoch == now.leader_epoch &&
         event.min_isr == now.min_isr && event.removed == without(left, now.replicas) &&
         admits_loss == (now.leader && !contains(whole, *now.leader));
}

std::string describe_event(const HistoryEvent& event) {
  return fmt::format("event {} (leader {} -> {}, ISR [{}] -> [{}]: {})", event.serial,
                     event.old_leader.value_or(NodeId{-1}), event.leader.value_or(NodeId{-1}),
                     join(event.old_isr), join(event.isr), explain(event.cause));
}

// Returns the events that are new.
Result<Events> check_nothing_is_forgotten(const History& before, const History& after,
                                          PartitionId id) {
  const Events kept = after.of(id);
  Events fresh = kept;
  std::erase_if(fresh, [&](const HistoryEvent* event) {
    return event->serial <= before.totals().last_serial;
  });
  Events all = before.of(id);
  all.insert(all.end(), fresh.begin(), fresh.end());
  const auto expected = std::span{all}.last(std::min(all.size(), History::most_per_partition));
  if (!std::ranges::equal(kept, expected, [](const auto* a, const auto* b) { return *a == *b; }))
    return failure("it is not the latest {} of its events", expected.size());
  return fresh;
}

Result<> check_steps(const PartitionRecord* old, const Events& fresh, const PartitionRecord& now,
                     const HistoryFacts& facts) {
  std::optional<Standing> standing;
  if (old != nullptr && fresh.size() < History::most_per_partition)
    standing = {old->leader, old->isr};
  for (const HistoryEvent* event : fresh) {
    const Standing from{event->old_leader, event->old_isr};
    if (standing && *standing != from)
      return failure("a change is missing before {}", describe_event(*event));
    standing = {event->leader, event->isr};
    const bool is_only_change = old != nullptr && now.epoch == successor(old->epoch);
    if (*standing == from || !fits_its_cause(*event, facts) ||
        (is_only_change && !fits_its_records(*event, *old, now)))
      return failure("{} is not what happened", describe_event(*event));
  }
  if (standing && *standing != Standing{now.leader, now.isr})
    return failure("the latest change is missing, to the ISR [{}]", join(now.isr));
  return {};
}

Result<> check_totals(const HistoryTotals& before, const Events& fresh,
                      const HistoryTotals& after) {
  const auto counts_of = [](const HistoryTotals& totals) {
    return std::array{totals.last_serial, std::reduce(totals.shrinks.begin(), totals.shrinks.end()),
                      totals.expansions, totals.elections, totals.unclean_elections};
  };
  auto expected = counts_of(before);
  for (const HistoryEvent* event : fresh) {
    const std::array counts{true,
                            !without(event->old_isr, united(event->isr, event->removed)).empty(),
                            !without(event->isr, event->old_isr).empty(),
                            event->leader && event->leader != event->old_leader,
                            event->cause == ChangeCause::unclean_election};
    std::ranges::transform(expected, counts, expected.begin(), std::plus{});
  }
  if (expected == counts_of(after)) return {};
  return failure("the history's totals are [{}], and its events come to [{}]",
                 join(counts_of(after)), join(expected));
}

}  // namespace

Result<> check_history_between(const Image& before, const Image& after, const HistoryFacts& facts) {
  // A restore cannot know what happened after its backup.
  if (generation_of(before) != generation_of(after)) return {};
  Result<> verdict;
  Events all_fresh;
  bool holds_all = true;
  before.for_each_topic(
      [&](const Topic& topic) { holds_all &= after.find_topic(topic.id) != nullptr; });
  const auto check = [&](const PartitionRecord& now) -> Result<> {
    const Events fresh = TRY(check_nothing_is_forgotten(before.history(), after.history(), now.id));
    holds_all &= fresh.size() < History::most_per_partition;
    all_fresh.insert(all_fresh.end(), fresh.begin(), fresh.end());
    return check_steps(before.find_partition(now.id), fresh, now, facts);
  };
  after.for_each_partition([&](const PartitionRecord& now) {
    if (const Result<> sound = check(now); !sound)
      verdict = failure("in the history of {} at metadata index {}, {}", after.name_of(now.id),
                        after.index(), sound.error().message);
  });
  if (!verdict || !holds_all) return verdict;
  return check_totals(before.history().totals(), all_fresh, after.history().totals());
}

}  // namespace paceline::sim
