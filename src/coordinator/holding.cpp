#include "coordinator/holding.h"

#include "base/marks.h"
#include "base/ranges.h"

namespace paceline {
namespace {

Holding::Grants to_grants(const std::vector<HeldPartitions>& topics, std::int32_t default_epoch) {
  Holding::Grants grants;
  for (const auto& [topic, partitions, epochs] : topics) {
    for (std::size_t i = 0; i < partitions.size(); ++i)
      grants[{topic, partitions[i]}] = epochs && i < epochs->size() ? (*epochs)[i] : default_epoch;
  }
  return grants;
}

std::vector<HeldPartitions> to_stored(const Holding::Grants& grants) {
  std::vector<HeldPartitions> topics;
  for (const auto& [id, epoch] : grants) {
    if (topics.empty() || topics.back().topic != id.topic)
      topics.push_back({id.topic, {}, std::vector<std::int32_t>{}});
    topics.back().partitions.push_back(id.index);
    topics.back().epochs->push_back(epoch);
  }
  return topics;
}

}  // namespace

Holding Holding::from(const HoldingValue& stored) {
  return {stored.epoch, stored.previous_epoch, stored.state,
          to_grants(stored.assigned, stored.epoch), to_grants(stored.revoking, stored.epoch)};
}

HoldingValue Holding::stored() const {
  return {epoch, previous_epoch, state, to_stored(assigned), to_stored(revoking)};
}

void Holding::approach(const PartitionSet& target, std::int32_t target_epoch,
                       const std::optional<PartitionSet>& owned, PartitionSet& held) {
  const auto still_owns_some = [&] {
    return std::ranges::any_of(
        revoking, [&](const auto& grant) { return !owned || owned->contains(grant.first); });
  };
  if (still_owns_some()) return;
  for (auto next = assigned.begin(); next != assigned.end();) {
    if (const auto grant = next++; !target.contains(grant->first))
      revoking.insert(assigned.extract(grant));
  }
  if (still_owns_some()) {
    state = Reconciliation::revoking;
    return;
  }
  for (const auto& [id, since] : std::exchange(revoking, {})) held.erase(id);
  // A member that missed the reply with its new epoch comes again with the one before.
  if (epoch != target_epoch) previous_epoch = std::exchange(epoch, target_epoch);
  for (const PartitionId id : target) {
    if (!assigned.contains(id) && held.insert(id).second) assigned[id] = epoch;
  }
  state = assigned.size() == target.size() ? Reconciliation::stable : Reconciliation::waiting;
  if (state == Reconciliation::waiting) reached(Mark::member_waited_for_revocation);
}

PartitionSet Holding::all() const {
  PartitionSet partitions = partitions_in(assigned);
  partitions.merge(partitions_in(revoking));
  return partitions;
}

bool Holding::has_held_since(PartitionId partition, std::int32_t since) const {
  const std::int32_t* granted = find_in(assigned, partition);
  if (granted == nullptr) granted = find_in(revoking, partition);
  return granted != nullptr && *granted <= since;
}

PartitionSet partitions_in(const Holding::Grants& grants) {
  PartitionSet partitions;
  for (const auto& [id, epoch] : grants) partitions.insert(partitions.end(), id);
  return partitions;
}

PartitionSet to_set(const std::vector<PartitionsOfTopic>& topics) {
  PartitionSet set;
  for (const auto& [topic, partitions] : topics) {
    for (const std::int32_t index : partitions) set.insert({topic, index});
  }
  return set;
}

std::vector<PartitionsOfTopic> by_topic(const PartitionSet& partitions) {
  std::vector<PartitionsOfTopic> topics;
  for (const PartitionId id : partitions) {
    if (topics.empty() || topics.back().topic != id.topic) topics.push_back({id.topic});
    topics.back().partitions.push_back(id.index);
  }
  return topics;
}

}  // namespace paceline
