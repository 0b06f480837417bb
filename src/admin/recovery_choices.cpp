#include "admin/recovery_choices.h"

#include <ranges>
#include "base/ranges.h"
#include "replication/epoch_history.h"

namespace paceline {
namespace {

// Two logs agree up to the end of the last epoch that both have written in.
Offset shared_end(const ReplicaStatus& one, const ReplicaStatus& other) {
  const EpochHistory ours(one.epochs);
  const EpochHistory theirs(other.epochs);
  for (const EpochStart& entry : one.epochs | std::views::reverse) {
    if (const auto there = theirs.end_of(entry.epoch, other.end);
        there && there->epoch == entry.epoch)
      return std::min(there->end, ours.end_of(entry.epoch, one.end)->end);
  }
  // Retention takes only what is committed, so both held what lies below either start.
  return std::min({std::max(one.start, other.start), one.end, other.end});
}

Offset furthest_consumed(const ClusterStatus& status, PartitionId partition) {
  Offset furthest{};
  for (const auto& [id, answer] : status.answers) {
    for (const GroupStatus& group : answer.groups) {
      for (const auto& committed : group.offsets) {
        if (committed.partition == partition) furthest = std::max(furthest, committed.offset);
      }
    }
  }
  return furthest;
}

RecoveryChoice weigh_choice(const ClusterStatus& status, const PartitionRecord& record, NodeId id) {
  if (!status.image.is_active(id)) return {id, "it is down"};
  if (contains(record.offline, id)) return {id, "its log has failed"};
  const ReplicaStatus* log = status.replica(record.id, id);
  if (log == nullptr) return {id, "it does not answer"};

  RecoveryChoice choice{
      .broker = id,
      .end = log->end,
      .last_epoch = EpochHistory(log->epochs).last_epoch(),
      .committed_lost = std::max<std::int64_t>(furthest_consumed(status, record.id) - log->end, 0)};
  for (const NodeId rival : without(record.replicas, {id})) {
    const ReplicaStatus* other = status.replica(record.id, rival);
    if (other == nullptr) continue;
    const Offset shared = shared_end(*log, *other);
    choice.others_lost = std::max(choice.others_lost, other->end - shared);
    choice.committed_lost = std::max(choice.committed_lost, other->high_watermark - shared);
  }
  return choice;
}

}  // namespace

RecoveryChoices recovery_choices(const ClusterStatus& status, const PartitionRecord& record) {
  RecoveryChoices result;
  for (const NodeId id : record.replicas) {
    const RecoveryChoice& choice = result.choices.emplace_back(weigh_choice(status, record, id));
    if (choice.obstacle && (contains(record.elr, id) || contains(record.last_known, id)))
      result.worth_waiting_for.push_back(id);
  }
  // A longer log of an older epoch ends in records that were never committed.
  std::ranges::stable_sort(result.choices, std::greater{}, [](const RecoveryChoice& choice) {
    return std::tuple{!choice.obstacle, -choice.committed_lost, choice.last_epoch, choice.end};
  });
  return result;
}

}  // namespace paceline
