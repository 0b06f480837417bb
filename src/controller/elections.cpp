#include "controller/elections.h"

#include <map>
#include <set>

#include "base/marks.h"
#include "base/ranges.h"
#include "controller/partition_change.h"
#include "metadata/operation.h"

namespace paceline {
namespace {

bool is_known(ElectionType type) {
  return type == ElectionType::preferred || type == ElectionType::unclean;
}

Refusable<> elect(Draft& draft, ElectionType type, const PartitionRecord* record) {
  if (!is_known(type)) return refuse(ErrorCode::invalid_request, "Unknown election type {}.", type);
  if (record == nullptr)
    return refuse(ErrorCode::unknown_topic_or_partition, "The partition does not exist.");
  PartitionChange change(draft, *record, ChangeCause::preferred_election);
  if (type == ElectionType::preferred) {
    if (record->leader == record->replicas.front()) {
      return refuse(ErrorCode::election_not_needed, "The preferred replica leads already.");
    }
    change.elect_preferred();
    if (change.commit()) return {};
    return refuse(ErrorCode::preferred_leader_not_available,
                  "The preferred replica is not in sync, or is damaged, stalled or drained.");
  }
  if (record->leader) return refuse(ErrorCode::election_not_needed, "The partition has a leader.");
  change.remark("an operator asked for it");
  change.elect_unclean();
  if (change.commit()) return {};
  return refuse(ErrorCode::eligible_leaders_not_available, "None of the replicas is alive.");
}

void elect_into(Draft& draft, ElectionType type, const Topic* topic, std::int32_t index,
                ElectLeadersResponse::Topic& results) {
  const auto* record =
      topic != nullptr ? draft.image().find_partition({topic->id, index}) : nullptr;
  auto& result =
      results.partitions.emplace_back(ElectLeadersResponse::Topic::Partition{.index = index});
  if (const auto outcome = elect(draft, type, record); !outcome)
    set_refusal(result, outcome.error());
}

// Leading would slow the catching up of a broker that is still outside many of its ISRs.
std::set<NodeId> brokers_ready_to_lead(const Image& image) {
  struct Tally {
    std::size_t replicas = 0;
    std::size_t behind = 0;
  };
  std::map<NodeId, Tally> tallies;
  image.for_each_partition([&](const PartitionRecord& record) {
    for (const NodeId id : record.replicas) {
      if (!record.leader || contains(record.offline, id) || contains(record.full, id)) continue;
      ++tallies[id].replicas;
      if (!contains(record.isr, id)) ++tallies[id].behind;
    }
  });
  std::set<NodeId> ready;
  for (const auto& [id, tally] : tallies) {
    if (10 * tally.behind <= tally.replicas && image.is_active(id) &&
        image.find_broker(id)->health == BrokerHealth::healthy) {
      ready.insert(id);
    }
  }
  return ready;
}

}  // namespace

ElectLeadersResponse decide(Draft& draft, const ElectLeadersRequest& request) {
  ElectLeadersResponse response;
  if (!is_known(request.type)) response.error = ErrorCode::invalid_request;
  if (request.topics) {
    for (const auto& wanted : *request.topics) {
      response.topics.push_back({.name = wanted.name});
      const Topic* topic = draft.image().find_topic(wanted.name);
      for (const std::int32_t index : wanted.partitions)
        elect_into(draft, request.type, topic, index, response.topics.back());
    }
  } else if (is_known(request.type)) {
    draft.image().for_each_topic([&](const Topic& topic) {
      auto& results = response.topics.emplace_back(ElectLeadersResponse::Topic{.name = topic.name});
      for (std::int32_t index = 0; index < topic.partition_count; ++index) {
        elect_into(draft, request.type, &topic, index, results);
        if (results.partitions.back().error == ErrorCode::election_not_needed)
          results.partitions.pop_back();
      }
    });
  }
  return response;
}

void return_to_preferred_leaders(Draft& draft) {
  const std::set<NodeId> ready = brokers_ready_to_lead(draft.image());
  draft.image().for_each_partition([&](const PartitionRecord& record) {
    const NodeId preferred = record.replicas.front();
    if (record.leader == preferred || !ready.contains(preferred)) return;
    PartitionChange change(draft, record, ChangeCause::preferred_election);
    change.elect_preferred();
    change.commit();
  });
}

Refusable<> carry_out(Draft& draft, const ForceElectionRequest& request) {
  const PartitionRecord* record = draft.image().find_partition(request.partition);
  const NodeId id = request.broker;
  if (record == nullptr)
    return refuse(ErrorCode::unknown_topic_or_partition, "The partition does not exist.");
  if (record->leader == id) return {};
  if (record->leader)
    return refuse(ErrorCode::election_not_needed, "Broker {} leads the partition.",
                  *record->leader);
  if (record->leader_epoch != request.leader_epoch)
    return refuse(ErrorCode::fenced_leader_epoch,
                  "The partition has changed since its choices were shown.");
  if (!contains(record->replicas, id) || contains(record->offline, id) ||
      !draft.image().is_active(id))
    return refuse(ErrorCode::eligible_leaders_not_available,
                  "Broker {} has no replica of it that is alive.", id);
  PartitionChange change(draft, *record, ChangeCause::unclean_election);
  change.remark("an operator chose it");
  change.elect_unclean(id);
  change.commit();
  return {};
}

Refusable<> carry_out(Draft& draft, const SetDrainedRequest& request) {
  const NodeId id = request.broker;
  if (draft.image().find_broker(id) == nullptr)
    return refuse(ErrorCode::broker_id_not_registered, "Broker {} is not registered.", id);
  if (const auto* operation = running_operation(draft.image());
      !request.drained && operation != nullptr && operation->broker == id)
    return refuse(ErrorCode::invalid_request,
                  "Broker {} is being decommissioned. Cancel that first.", id);
  ClusterRecord cluster = draft.image().cluster();
  cluster.drained =
      request.drained ? united(cluster.drained, {id}) : without(cluster.drained, {id});
  if (!request.drained) std::erase(cluster.retiring, id);
  if (cluster != draft.image().cluster()) draft.put(cluster);
  request.drained ? relieve_drained_leaders(draft) : return_to_preferred_leaders(draft);
  return {};
}

void relieve_drained_leaders(Draft& draft) {
  const Image& image = draft.image();
  if (image.cluster().drained.empty() && image.cluster().retiring.empty()) return;
  std::map<NodeId, std::size_t> given;
  image.for_each_partition([&](const PartitionRecord& record) {
    if (!record.leader || !image.is_drained(*record.leader)) return;
    const std::vector<NodeId> heirs = heirs_of(image, record);
    if (heirs.empty()) return;
    const NodeId heir = contains(heirs, record.replicas.front())
                            ? record.replicas.front()
                            : std::ranges::min(heirs, {}, [&](NodeId id) { return given[id]; });
    ++given[heir];
    reached(Mark::leader_drained);
    PartitionChange change(draft, record, ChangeCause::broker_drained);
    change.hand_over(heir);
    change.commit();
  });
}

// Only replicas in no trouble, or leadership would have to come straight back.
std::vector<NodeId> heirs_of(const Image& image, const PartitionRecord& record) {
  std::vector<NodeId> heirs = record.isr;
  std::erase_if(heirs, [&](NodeId id) {
    return id == record.leader || !image.is_active(id) ||
           unfitness_of(image, record, id) != Unfitness{};
  });
  return heirs;
}

}  // namespace paceline
