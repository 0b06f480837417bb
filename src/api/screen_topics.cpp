// What ACLs allow in the requests about topics.

#include "api/screening.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

bool may_create_topic(const Guard& guard, std::string_view name) {
  return guard.could(AclOperation::create, AclResourceType::cluster, cluster_resource) ||
         guard.may(AclOperation::create, AclResourceType::topic, name);
}

std::optional<DeleteTopicsResponse::Topic> objection_to_deleting(
    const Guard& guard, const std::optional<std::string>& name, Uuid id) {
  constexpr AclResourceType type = AclResourceType::topic;
  DeleteTopicsResponse::Topic result{name, id};
  if (name && !guard.may(AclOperation::remove, type, *name)) {
    const bool is_seen_absent = guard.image().find_topic(*name) == nullptr &&
                                guard.could(AclOperation::describe, type, *name);
    return denied(result, is_seen_absent ? unknown_topic(*name).error() : denial(type));
  }
  if (name && !guard.may(AclOperation::describe, type, *name)) return denied(result, denial(type));
  if (id.is_zero()) return std::nullopt;
  // The controller may know an id that this broker does not know yet.
  const Topic* topic = guard.image().find_topic(id);
  if (topic == nullptr)
    return denied(result, {ErrorCode::unknown_topic_id, "No topic has this id."});
  if (guard.may(AclOperation::remove, type, topic->name)) return std::nullopt;
  if (guard.could(AclOperation::describe, type, topic->name)) result.name = topic->name;
  return denied(result, denial(type));
}

}  // namespace

// Its handler checks each topic, so that a denial with acks=0 closes the connection.
Verdict<ProduceRequest> screen(const Guard& /*guard*/, ProduceRequest& /*request*/,
                               std::int16_t /*version*/) {
  return {};
}

// Its handler checks each topic, those that only its session names too.
Verdict<FetchRequest> screen(const Guard& /*guard*/, FetchRequest& /*request*/,
                             std::int16_t /*version*/) {
  return {};
}

Verdict<ListOffsetsRequest> screen(const Guard& guard, ListOffsetsRequest& request,
                                   std::int16_t /*version*/) {
  return sift_topics(guard, request, AclOperation::describe);
}

Verdict<OffsetForLeaderEpochRequest> screen(const Guard& guard,
                                            OffsetForLeaderEpochRequest& request,
                                            std::int16_t /*version*/) {
  if (guard.could(AclOperation::cluster_action, AclResourceType::cluster, cluster_resource))
    return {};
  return sift_topics(guard, request, AclOperation::describe);
}

Verdict<DeleteRecordsRequest> screen(const Guard& guard, DeleteRecordsRequest& request,
                                     std::int16_t /*version*/) {
  return sift_topics(guard, request, AclOperation::remove);
}

Verdict<DescribeProducersRequest> screen(const Guard& guard, DescribeProducersRequest& request,
                                         std::int16_t /*version*/) {
  return sift_topics(guard, request, AclOperation::read);
}

Verdict<MetadataRequest> screen(const Guard& guard, MetadataRequest& request,
                                std::int16_t version) {
  using Result = MetadataResponse::Topic;
  const bool asks_for_all = !request.topics || (version == 0 && request.topics->empty());
  const bool creates = request.allow_auto_creation &&
                       guard.context().settings.layers().flag("auto.create.topics.enable");
  Verdict<MetadataRequest> named;
  if (!asks_for_all) {
    named = sift<MetadataRequest>(
        *request.topics, &MetadataResponse::topics,
        [&](const MetadataRequest::Topic& wanted) -> std::optional<Result> {
          const bool by_id = !wanted.id.is_zero() || !wanted.name;
          const Topic* topic =
              by_id ? guard.image().find_topic(wanted.id) : guard.image().find_topic(*wanted.name);
          if (by_id && topic == nullptr) return std::nullopt;
          const std::string& name = by_id ? topic->name : *wanted.name;
          if (guard.may(AclOperation::describe, AclResourceType::topic, name) &&
              (topic != nullptr || !creates || may_create_topic(guard, name)))
            return std::nullopt;
          return Result{ErrorCode::topic_authorization_failed, by_id ? std::nullopt : wanted.name,
                        wanted.id};
        });
  }
  // In version 0, a list that has been emptied would ask for every topic.
  const bool asks_for_none = !asks_for_all && request.topics->empty();
  return {.amend = [guard, asks_for_none, add_refusals = named.amend](MetadataResponse& response) {
    std::erase_if(response.topics, [&](const Result& topic) {
      return asks_for_none || (topic.error == ErrorCode::none &&
                               !guard.could(AclOperation::describe, AclResourceType::topic,
                                            topic.name.value_or("")));
    });
    for (Result& topic : response.topics)
      guard.restrict(topic.authorized_operations, AclResourceType::topic, topic.name.value_or(""));
    restrict_on_cluster(guard, response.authorized_operations);
    if (add_refusals) add_refusals(response);
  }};
}

Verdict<DescribeTopicPartitionsRequest> screen(const Guard& guard,
                                               DescribeTopicPartitionsRequest& request,
                                               std::int16_t /*version*/) {
  using Result = DescribeTopicPartitionsResponse::Topic;
  // Named one by one, or a cursor could give away a topic that the caller may not see.
  if (request.topics.empty()) {
    const std::string first = request.cursor ? request.cursor->topic : "";
    guard.image().for_each_topic([&](const Topic& topic) {
      if (topic.name >= first &&
          guard.could(AclOperation::describe, AclResourceType::topic, topic.name))
        request.topics.push_back({topic.name});
    });
    if (std::ranges::none_of(request.topics,
                             [&](const auto& topic) { return topic.name == first; }))
      request.cursor.reset();
  }
  const auto named = sift<DescribeTopicPartitionsRequest>(
      request.topics, &DescribeTopicPartitionsResponse::topics,
      [&](const auto& wanted) -> std::optional<Result> {
        if (guard.may(AclOperation::describe, AclResourceType::topic, wanted.name))
          return std::nullopt;
        return Result{ErrorCode::topic_authorization_failed, wanted.name};
      });
  Verdict<DescribeTopicPartitionsRequest> verdict{
      .amend = [guard, add_refusals = named.amend](DescribeTopicPartitionsResponse& response) {
        for (Result& topic : response.topics)
          guard.restrict(topic.authorized_operations, AclResourceType::topic,
                         topic.name.value_or(""));
        if (add_refusals) add_refusals(response);
      }};
  return refused_if_emptied(request.topics, std::move(verdict));
}

Verdict<CreateTopicsRequest> screen(const Guard& guard, CreateTopicsRequest& request,
                                    std::int16_t /*version*/) {
  using Result = CreateTopicsResponse::Topic;
  const auto named = sift<CreateTopicsRequest>(request.topics, &CreateTopicsResponse::topics,
                                               [&](const auto& wanted) -> std::optional<Result> {
                                                 if (may_create_topic(guard, wanted.name))
                                                   return std::nullopt;
                                                 return denied(Result{wanted.name},
                                                               denial(AclResourceType::topic));
                                               });
  Verdict<CreateTopicsRequest> verdict{
      .amend = [guard, add_refusals = named.amend](CreateTopicsResponse& response) {
        for (Result& topic : response.topics) {
          if (topic.error == ErrorCode::none &&
              !guard.could(AclOperation::describe_configs, AclResourceType::topic, topic.name))
            topic = {.name = topic.name,
                     .id = topic.id,
                     .configs_error = ErrorCode::topic_authorization_failed};
        }
        if (add_refusals) add_refusals(response);
      }};
  return refused_if_emptied(request.topics, std::move(verdict));
}

Verdict<CreatePartitionsRequest> screen(const Guard& guard, CreatePartitionsRequest& request,
                                        std::int16_t /*version*/) {
  using Result = CreatePartitionsResponse::Topic;
  auto verdict = sift<CreatePartitionsRequest>(
      request.topics, &CreatePartitionsResponse::topics,
      [&](const auto& wanted) -> std::optional<Result> {
        if (guard.may(AclOperation::alter, AclResourceType::topic, wanted.name))
          return std::nullopt;
        return denied(Result{wanted.name}, denial(AclResourceType::topic));
      });
  return refused_if_emptied(request.topics, std::move(verdict));
}

Verdict<DeleteTopicsRequest> screen(const Guard& guard, DeleteTopicsRequest& request,
                                    std::int16_t /*version*/) {
  if (guard.could(AclOperation::remove, AclResourceType::cluster, cluster_resource)) return {};
  for (const std::string& name : std::exchange(request.names, {})) request.topics.push_back({name});
  auto verdict = sift<DeleteTopicsRequest>(
      request.topics, &DeleteTopicsResponse::topics,
      [&](const auto& wanted) { return objection_to_deleting(guard, wanted.name, wanted.id); });
  return refused_if_emptied(request.topics, std::move(verdict));
}

Verdict<InitProducerIdRequest> screen(const Guard& guard, InitProducerIdRequest& request,
                                      std::int16_t /*version*/) {
  if (request.transactional_id)
    return require<InitProducerIdRequest>(
        guard, AclOperation::write, AclResourceType::transactional_id, *request.transactional_id);
  if (guard.could_some(AclOperation::write, AclResourceType::topic)) return {};
  return require<InitProducerIdRequest>(guard, AclOperation::idempotent_write,
                                        AclResourceType::cluster, cluster_resource);
}

// A checksum of a small batch would give its records away.
Verdict<DigestLogRequest> screen(const Guard& guard, DigestLogRequest& request,
                                 std::int16_t /*version*/) {
  const Topic* topic = guard.image().find_topic(request.partition.topic);
  if (topic == nullptr)
    return {.refusal = DigestLogResponse{ErrorCode::unknown_topic_or_partition}};
  return require<DigestLogRequest>(guard, AclOperation::read, AclResourceType::topic, topic->name);
}

}  // namespace paceline
