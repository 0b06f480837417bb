// What ACLs allow in the requests about groups.

#include "api/screening.h"

namespace paceline {
namespace {

template <typename Request>
Verdict<Request> sift_groups(const Guard& guard, Request& request, AclOperation operation) {
  using Result = typename Request::Response::Group;
  return sift<Request>(request.groups, &Request::Response::groups,
                       [&](const std::string& id) -> std::optional<Result> {
                         if (guard.may(operation, AclResourceType::group, id)) return std::nullopt;
                         return denied(Result{.id = id}, denial(AclResourceType::group));
                       });
}

constexpr std::int16_t first_offsets_by_id = 10;

// An id that is unknown here is refused, since the coordinator's shard may know it already.
template <typename Wanted>
std::optional<Refusal> objection_to_topic(const Guard& guard, AclOperation operation,
                                          const Wanted& wanted, bool by_id, bool is_named = true) {
  const Topic* topic = by_id ? guard.image().find_topic(wanted.id) : nullptr;
  if (by_id && topic == nullptr) return Refusal{ErrorCode::unknown_topic_id};
  const std::string& name = topic != nullptr ? topic->name : wanted.name;
  const bool is_allowed = is_named ? guard.may(operation, AclResourceType::topic, name)
                                   : guard.could(operation, AclResourceType::topic, name);
  return is_allowed ? std::nullopt : std::optional{denial(AclResourceType::topic)};
}

template <typename Request>
Verdict<Request> sift_commit(const Guard& guard, Request& request, bool by_id,
                             std::optional<Refusal> objection_to_all) {
  using Result = typename Request::Response::Topic;
  if (!objection_to_all && !guard.may(AclOperation::read, AclResourceType::group, request.group))
    objection_to_all = denial(AclResourceType::group);
  auto verdict = sift<Request>(
      request.topics, &Request::Response::topics, [&](const auto& wanted) -> std::optional<Result> {
        const auto objection = objection_to_all
                                   ? objection_to_all
                                   : objection_to_topic(guard, AclOperation::read, wanted, by_id);
        return objection ? std::optional{denied_partitions<Result>(wanted, *objection)}
                         : std::nullopt;
      });
  return refused_if_emptied(request.topics, std::move(verdict));
}

void hide_offsets(const Guard& guard, std::vector<FetchedOffsets>& topics, bool is_named,
                  std::int16_t version) {
  std::vector<FetchedOffsets> shown;
  for (FetchedOffsets& topic : topics) {
    const auto objection = objection_to_topic(guard, AclOperation::describe, topic,
                                              version >= first_offsets_by_id, is_named);
    if (!objection || is_named)
      shown.push_back(objection ? denied_partitions<FetchedOffsets>(topic, *objection)
                                : std::move(topic));
  }
  topics = std::move(shown);
}

}  // namespace

Verdict<JoinGroupRequest> screen(const Guard& guard, JoinGroupRequest& request,
                                 std::int16_t /*version*/) {
  return require<JoinGroupRequest>(guard, AclOperation::read, AclResourceType::group,
                                   request.group);
}

Verdict<HeartbeatRequest> screen(const Guard& guard, HeartbeatRequest& request,
                                 std::int16_t /*version*/) {
  return require<HeartbeatRequest>(guard, AclOperation::read, AclResourceType::group,
                                   request.group);
}

Verdict<LeaveGroupRequest> screen(const Guard& guard, LeaveGroupRequest& request,
                                  std::int16_t /*version*/) {
  return require<LeaveGroupRequest>(guard, AclOperation::read, AclResourceType::group,
                                    request.group);
}

Verdict<SyncGroupRequest> screen(const Guard& guard, SyncGroupRequest& request,
                                 std::int16_t /*version*/) {
  return require<SyncGroupRequest>(guard, AclOperation::read, AclResourceType::group,
                                   request.group);
}

Verdict<ConsumerGroupHeartbeatRequest> screen(const Guard& guard,
                                              ConsumerGroupHeartbeatRequest& request,
                                              std::int16_t /*version*/) {
  auto verdict = require<ConsumerGroupHeartbeatRequest>(guard, AclOperation::read,
                                                        AclResourceType::group, request.group);
  const auto is_visible = [&](const std::string& topic) {
    return guard.may(AclOperation::describe, AclResourceType::topic, topic);
  };
  if (!verdict.refusal && request.topics && !std::ranges::all_of(*request.topics, is_visible))
    verdict.refusal = denied(ConsumerGroupHeartbeatResponse{}, denial(AclResourceType::topic));
  // A pattern matches topics that its subscriber may not know of, and could not read.
  verdict.amend = [guard](ConsumerGroupHeartbeatResponse& response) {
    if (!response.assignment) return;
    std::erase_if(response.assignment->topics, [&](const PartitionsOfTopic& assigned) {
      const Topic* topic = guard.image().find_topic(assigned.topic);
      return topic != nullptr &&
             !guard.could(AclOperation::describe, AclResourceType::topic, topic->name);
    });
  };
  return verdict;
}

Verdict<FindCoordinatorRequest> screen(const Guard& guard, FindCoordinatorRequest& request,
                                       std::int16_t version) {
  const AclResourceType type = request.type == CoordinatorType::transaction
                                   ? AclResourceType::transactional_id
                                   : AclResourceType::group;
  if (version < 4)
    return require<FindCoordinatorRequest>(guard, AclOperation::describe, type, request.key);
  using Result = FindCoordinatorResponse::Coordinator;
  auto verdict = sift<FindCoordinatorRequest>(request.keys, &FindCoordinatorResponse::coordinators,
                                              [&](const std::string& key) -> std::optional<Result> {
                                                if (guard.may(AclOperation::describe, type, key))
                                                  return std::nullopt;
                                                return denied(Result{key}, denial(type));
                                              });
  // Or a stranger could make the cluster create its topic of offsets.
  return refused_if_emptied(request.keys, std::move(verdict));
}

Verdict<DeleteGroupsRequest> screen(const Guard& guard, DeleteGroupsRequest& request,
                                    std::int16_t /*version*/) {
  return sift_groups(guard, request, AclOperation::remove);
}

Verdict<DescribeGroupsRequest> screen(const Guard& guard, DescribeGroupsRequest& request,
                                      std::int16_t /*version*/) {
  return {
      .amend = [guard, add_refusals = sift_groups(guard, request, AclOperation::describe).amend](
                   DescribeGroupsResponse& response) {
        for (auto& group : response.groups)
          guard.restrict(group.authorized_operations, AclResourceType::group, group.id);
        if (add_refusals) add_refusals(response);
      }};
}

Verdict<ConsumerGroupDescribeRequest> screen(const Guard& guard,
                                             ConsumerGroupDescribeRequest& request,
                                             std::int16_t /*version*/) {
  return {
      .amend = [guard, add_refusals = sift_groups(guard, request, AclOperation::describe).amend](
                   ConsumerGroupDescribeResponse& response) {
        const auto is_hidden = [&](const auto& topic) {
          return !guard.could(AclOperation::describe, AclResourceType::topic, topic.name);
        };
        const auto has_hidden_topic = [&](const auto& member) {
          return std::ranges::any_of(member.assignment.topics, is_hidden) ||
                 std::ranges::any_of(member.target.topics, is_hidden);
        };
        for (auto& group : response.groups) {
          guard.restrict(group.authorized_operations, AclResourceType::group, group.id);
          if (std::ranges::any_of(group.members, has_hidden_topic))
            group = denied(ConsumerGroupDescribeResponse::Group{.id = group.id},
                           denial(AclResourceType::topic));
        }
        if (add_refusals) add_refusals(response);
      }};
}

Verdict<ListGroupsRequest> screen(const Guard& guard, ListGroupsRequest& /*request*/,
                                  std::int16_t /*version*/) {
  if (guard.could(AclOperation::describe, AclResourceType::cluster, cluster_resource)) return {};
  return {.amend = [guard](ListGroupsResponse& response) {
    std::erase_if(response.groups, [&](const auto& group) {
      return !guard.could(AclOperation::describe, AclResourceType::group, group.id);
    });
  }};
}

Verdict<OffsetCommitRequest> screen(const Guard& guard, OffsetCommitRequest& request,
                                    std::int16_t version) {
  return sift_commit(guard, request, version >= first_offsets_by_id, std::nullopt);
}

Verdict<TxnOffsetCommitRequest> screen(const Guard& guard, TxnOffsetCommitRequest& request,
                                       std::int16_t version) {
  constexpr AclResourceType type = AclResourceType::transactional_id;
  const bool may_use_id = guard.may(AclOperation::write, type, request.transactional_id);
  return sift_commit(guard, request, version >= 6,
                     may_use_id ? std::nullopt : std::optional{denial(type)});
}

Verdict<OffsetDeleteRequest> screen(const Guard& guard, OffsetDeleteRequest& request,
                                    std::int16_t /*version*/) {
  auto whole = require<OffsetDeleteRequest>(guard, AclOperation::remove, AclResourceType::group,
                                            request.group);
  return whole.refusal ? whole : sift_topics(guard, request, AclOperation::read);
}

Verdict<OffsetFetchRequest> screen(const Guard& guard, OffsetFetchRequest& request,
                                   std::int16_t version) {
  if (version < 8) {
    auto verdict = require<OffsetFetchRequest>(guard, AclOperation::describe,
                                               AclResourceType::group, request.group);
    // Version 1 has no place for an error but the partitions.
    if (verdict.refusal && version < 2) {
      for (const WantedOffsets& wanted : request.topics.value_or(std::vector<WantedOffsets>{}))
        verdict.refusal->topics.push_back(
            denied_partitions<FetchedOffsets>(wanted, denial(AclResourceType::group)));
    }
    verdict.amend = [guard, version,
                     is_named = request.topics.has_value()](OffsetFetchResponse& response) {
      hide_offsets(guard, response.topics, is_named, version);
    };
    return verdict;
  }
  using Result = OffsetFetchResponse::Group;
  const auto groups = sift<OffsetFetchRequest>(
      request.groups, &OffsetFetchResponse::groups,
      [&](const auto& wanted) -> std::optional<Result> {
        if (guard.may(AclOperation::describe, AclResourceType::group, wanted.id))
          return std::nullopt;
        return denied(Result{wanted.id}, denial(AclResourceType::group));
      });
  std::map<std::string, bool> names_topics;
  for (const auto& group : request.groups) names_topics.emplace(group.id, group.topics.has_value());
  return {.amend = [guard, version, names_topics,
                    add_refusals = groups.amend](OffsetFetchResponse& response) {
    for (Result& group : response.groups)
      hide_offsets(guard, group.topics, names_topics.at(group.id), version);
    if (add_refusals) add_refusals(response);
  }};
}

}  // namespace paceline
