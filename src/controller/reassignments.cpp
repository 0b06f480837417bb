#include "controller/reassignments.h"

#include "base/ranges.h"
#include "controller/internal_topic_plans.h"
#include "controller/partition_change.h"
#include "controller/placement.h"
#include "protocol/internal_topics.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

Refusable<> reassign(Draft& draft, const std::string& name,
                     const AlterPartitionReassignmentsRequest::Topic::Partition& wanted,
                     bool allow_factor_change) {
  const Image& image = draft.image();
  const Topic* topic = image.find_topic(name);
  if (topic == nullptr) return unknown_topic(name);
  const PartitionRecord* record = image.find_partition({topic->id, wanted.index});
  if (record == nullptr)
    return refuse(ErrorCode::unknown_topic_or_partition, "The partition does not exist.");
  PartitionChange change(
      draft, *record,
      wanted.replicas ? ChangeCause::reassignment_started : ChangeCause::reassignment_cancelled);
  if (wanted.replicas) {
    TRY(check_replicas(image, *wanted.replicas));
    const std::size_t factor = record->replicas.size() - record->removing.size();
    if (!allow_factor_change && wanted.replicas->size() != factor) {
      return refuse(ErrorCode::invalid_replication_factor,
                    "The replication factor would change from {} to {}.", factor,
                    wanted.replicas->size());
    }
    change.reassign(*wanted.replicas);
  } else {
    TRY(check_cancellation(*record));
    change.cancel_reassignment();
  }
  change.commit();
  return {};
}

}  // namespace

Refusable<> check_cancellation(const PartitionRecord& record) {
  if (!is_being_reassigned(record))
    return refuse(ErrorCode::no_reassignment_in_progress, "The partition is not being reassigned.");
  // Records may have been committed with the help of the new replicas.
  const std::vector<NodeId> whole = united(record.isr, record.elr);
  const std::vector<NodeId> holders = united(whole, record.last_known);
  for (const std::vector<NodeId>& copies :
       {without(record.isr, record.damaged), record.isr, whole, holders}) {
    const auto left = std::ssize(without(copies, record.adding));
    if (left < std::min<std::ptrdiff_t>(record.min_isr, std::ssize(copies))) {
      return refuse(ErrorCode::invalid_replica_assignment,
                    "Cancelling would leave only {} of the replicas that are in sync, and "
                    "min.insync.replicas is {}. Wait for the old replicas, or reassign to others.",
                    left, record.min_isr);
    }
  }
  return {};
}

AlterPartitionReassignmentsResponse decide(Draft& draft,
                                           const AlterPartitionReassignmentsRequest& request) {
  AlterPartitionReassignmentsResponse response{.allow_factor_change = request.allow_factor_change};
  for (const auto& topic : request.topics) {
    response.topics.push_back({topic.name});
    for (const auto& wanted : topic.partitions) {
      auto& results = response.topics.back().partitions;
      results.push_back({wanted.index});
      if (const auto done = reassign(draft, topic.name, wanted, request.allow_factor_change); !done)
        set_refusal(results.back(), done.error());
    }
  }
  return response;
}

namespace {

void grow_internal_topic(Draft& draft, const InternalTopicPlan& plan) {
  const Image& image = draft.image();
  const Topic* topic = image.find_topic(plan.name);
  if (topic == nullptr || !is_internal(image, *topic)) return;
  const std::size_t wanted = image.cluster_layers().size(plan.replication_factor);
  std::vector<NodeId> active;
  image.for_each_broker([&](const BrokerRecord& broker) {
    if (broker.state == BrokerState::active && !image.is_retiring(broker.description.id))
      active.push_back(broker.description.id);
  });
  for (std::int32_t index = 0; index < topic->partition_count && !active.empty(); ++index) {
    // Each partition prefers other brokers, so that both replicas and leaders spread.
    std::ranges::rotate(active, active.begin() + 1);
    const PartitionRecord& record = image.partition(*topic, index);
    if (record.replicas.size() >= wanted || is_being_reassigned(record)) continue;
    std::vector<NodeId> target = record.replicas;
    const auto shares_rack = [&](NodeId id) {
      return std::ranges::any_of(target, [&](NodeId other) {
        return image.find_broker(other)->description.rack ==
               image.find_broker(id)->description.rack;
      });
    };
    for (auto spare = without(active, target); target.size() < wanted && !spare.empty();
         spare = without(spare, target))
      target.push_back(std::ranges::min(spare, {}, shares_rack));
    if (target == record.replicas) continue;
    PartitionChange change(draft, record, ChangeCause::reassignment_started);
    change.reassign(united(without(active, without(active, target)), target));
    change.commit();
  }
}

}  // namespace

void grow_internal_topics(Draft& draft) {
  for (const InternalTopicPlan& plan : internal_topic_plans) grow_internal_topic(draft, plan);
}

}  // namespace paceline
