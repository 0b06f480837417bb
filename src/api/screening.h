#pragma once

#include "api/guard.h"
#include "inspection/own_requests.h"
#include "protocol/served_requests.h"

namespace paceline {

// With ACLs on, every request passes through its `screen` before its handler sees it. A request
// that has none does not compile.

template <typename Request>
struct Verdict {
  using Response = typename Request::Response;

  std::optional<Response> refusal;  // Then the handler is not called.
  // Adds refusals for what was taken out of the request, or takes out what may not be seen.
  std::function<void(Response&)> amend;
};

template <typename Request>
Verdict<Request> screen(const Guard& guard, Request& request, std::int16_t version) = delete;

inline Refusal denial(AclResourceType type) {
  if (type == AclResourceType::topic)
    return {ErrorCode::topic_authorization_failed, "Topic authorization failed."};
  if (type == AclResourceType::group)
    return {ErrorCode::group_authorization_failed, "Group authorization failed."};
  if (type == AclResourceType::transactional_id)
    return {ErrorCode::transactional_id_authorization_failed,
            "Transactional id authorization failed."};
  return {ErrorCode::cluster_authorization_failed, "Cluster authorization failed."};
}

// Fills in the error, and the message if there is a place for one.
template <typename Entry>
Entry denied(Entry entry, const Refusal& refusal) {
  entry.error = refusal.code;
  if constexpr (requires { entry.message; }) entry.message = refusal.message;
  return entry;
}

// Takes out of `items` those for which `refuse_item` gives an entry, and adds those to the reply.
template <typename Request, typename Item, typename Entry, typename RefuseItem>
Verdict<Request> sift(std::vector<Item>& items, std::vector<Entry> Request::Response::* results,
                      RefuseItem refuse_item) {
  std::vector<Entry> refused;
  std::erase_if(items, [&](const Item& item) {
    std::optional<Entry> entry = refuse_item(item);
    if (entry) refused.push_back(std::move(*entry));
    return entry.has_value();
  });
  if (refused.empty()) return {};
  return {.amend = [results, refused = std::move(refused)](typename Request::Response& response) {
    (response.*results).insert((response.*results).end(), refused.begin(), refused.end());
  }};
}

// Keeps a request of which nothing is left from its handler, and so from the controller.
template <typename Request, typename Item>
Verdict<Request> refused_if_emptied(const std::vector<Item>& items, Verdict<Request> verdict) {
  if (items.empty()) verdict.refusal.emplace();
  if (items.empty() && verdict.amend) verdict.amend(*verdict.refusal);
  return verdict;
}

// A topic of a response, with the error in each of the partitions that were asked about.
template <typename Result, typename Wanted>
Result denied_partitions(const Wanted& wanted, const Refusal& refusal) {
  Result result{.name = wanted.name};
  if constexpr (requires { wanted.id; }) result.id = wanted.id;
  for (const auto& partition : wanted.partitions) {
    typename Result::Partition entry;
    if constexpr (requires { partition.index; }) {
      entry.index = partition.index;
    } else {
      entry.index = partition;
    }
    result.partitions.push_back(denied(std::move(entry), refusal));
  }
  return result;
}

// For a request that names topics and their partitions.
template <typename Request>
Verdict<Request> sift_topics(const Guard& guard, Request& request, AclOperation operation) {
  using Result = typename Request::Response::Topic;
  auto verdict = sift<Request>(
      request.topics, &Request::Response::topics, [&](const auto& wanted) -> std::optional<Result> {
        if (guard.may(operation, AclResourceType::topic, wanted.name)) return std::nullopt;
        return denied_partitions<Result>(wanted, denial(AclResourceType::topic));
      });
  return refused_if_emptied(request.topics, std::move(verdict));
}

// For a request that is allowed or denied as a whole.
template <typename Request>
Verdict<Request> require(const Guard& guard, AclOperation operation, AclResourceType type,
                         std::string_view name) {
  if (guard.may(operation, type, name)) return {};
  return {.refusal = denied(typename Request::Response{}, denial(type))};
}

inline void restrict_on_cluster(const Guard& guard, std::int32_t& operations) {
  guard.restrict(operations, AclResourceType::cluster, cluster_resource);
  if (operations != INT32_MIN &&
      !guard.could(AclOperation::describe, AclResourceType::cluster, cluster_resource))
    operations = 0;
}

#define PACELINE_SCREEN(Name) \
  Verdict<Name##Request> screen(const Guard& guard, Name##Request& request, std::int16_t version)

// In screen_topics.cpp.
PACELINE_SCREEN(CreatePartitions);
PACELINE_SCREEN(CreateTopics);
PACELINE_SCREEN(DeleteRecords);
PACELINE_SCREEN(DeleteTopics);
PACELINE_SCREEN(DescribeProducers);
PACELINE_SCREEN(DescribeTopicPartitions);
PACELINE_SCREEN(DigestLog);
PACELINE_SCREEN(Fetch);
PACELINE_SCREEN(InitProducerId);
PACELINE_SCREEN(ListOffsets);
PACELINE_SCREEN(Metadata);
PACELINE_SCREEN(OffsetForLeaderEpoch);
PACELINE_SCREEN(Produce);

// In screen_groups.cpp.
PACELINE_SCREEN(ConsumerGroupDescribe);
PACELINE_SCREEN(ConsumerGroupHeartbeat);
PACELINE_SCREEN(DeleteGroups);
PACELINE_SCREEN(DescribeGroups);
PACELINE_SCREEN(FindCoordinator);
PACELINE_SCREEN(Heartbeat);
PACELINE_SCREEN(JoinGroup);
PACELINE_SCREEN(LeaveGroup);
PACELINE_SCREEN(ListGroups);
PACELINE_SCREEN(OffsetCommit);
PACELINE_SCREEN(OffsetDelete);
PACELINE_SCREEN(OffsetFetch);
PACELINE_SCREEN(SyncGroup);
PACELINE_SCREEN(TxnOffsetCommit);

// In screen_transactions.cpp.
PACELINE_SCREEN(AddOffsetsToTxn);
PACELINE_SCREEN(AddPartitionsToTxn);
PACELINE_SCREEN(DescribeTransactions);
PACELINE_SCREEN(EndTxn);
PACELINE_SCREEN(ListTransactions);
PACELINE_SCREEN(WriteTxnMarkers);

// In screen_cluster.cpp.
PACELINE_SCREEN(AlterClientQuotas);
PACELINE_SCREEN(AlterConfigs);
PACELINE_SCREEN(AlterPartitionReassignments);
PACELINE_SCREEN(AlterUserScramCredentials);
PACELINE_SCREEN(ApiVersions);
PACELINE_SCREEN(CancelOperation);
PACELINE_SCREEN(CreateAcls);
PACELINE_SCREEN(DeleteAcls);
PACELINE_SCREEN(DescribeAcls);
PACELINE_SCREEN(DescribeClientQuotas);
PACELINE_SCREEN(DescribeCluster);
PACELINE_SCREEN(DescribeConfigs);
PACELINE_SCREEN(DescribeLogDirs);
PACELINE_SCREEN(DescribeQuorum);
PACELINE_SCREEN(DescribeUserScramCredentials);
PACELINE_SCREEN(ElectLeaders);
PACELINE_SCREEN(ForceElection);
PACELINE_SCREEN(IncrementalAlterConfigs);
PACELINE_SCREEN(InspectBroker);
PACELINE_SCREEN(ListConfigResources);
PACELINE_SCREEN(ListPartitionReassignments);
PACELINE_SCREEN(SaslAuthenticate);
PACELINE_SCREEN(SaslHandshake);
PACELINE_SCREEN(SetDrained);
PACELINE_SCREEN(StartOperation);
PACELINE_SCREEN(UnregisterBroker);

#undef PACELINE_SCREEN

}  // namespace paceline
