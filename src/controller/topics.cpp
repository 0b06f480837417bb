#include "controller/topics.h"

#include <map>

#include "base/text.h"
#include "controller/configs.h"
#include "controller/internal_topic_plans.h"
#include "controller/partition_change.h"
#include "controller/placement.h"
#include "protocol/internal_topics.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

constexpr std::int64_t most_new_partitions_per_request = 10'000;

std::unexpected<Refusal> too_many_partitions() {
  return refuse(ErrorCode::policy_violation, "One request may create at most {} partitions.",
                most_new_partitions_per_request);
}

Refusable<> check_room(const Image& image, std::size_t added) {
  const std::size_t most = image.cluster_layers().size("max.partitions");
  if (image.partition_count() + added <= most) return {};
  return refuse(ErrorCode::policy_violation,
                "The cluster has {} partitions, and max.partitions is {}.", image.partition_count(),
                most);
}

std::unexpected<Refusal> named_twice() {
  return refuse(ErrorCode::invalid_request, "The request names this topic more than once.");
}

// Calls `visit(entry, is_repeated)` for the first entry with each key.
template <typename Entry, typename KeyOf, typename Visit>
void for_each_distinct(const std::vector<Entry>& entries, KeyOf key_of, Visit visit) {
  std::map<std::remove_cvref_t<std::invoke_result_t<KeyOf, const Entry&>>, int> counts;
  for (const Entry& entry : entries) ++counts[std::invoke(key_of, entry)];
  for (const Entry& entry : entries) {
    if (const int count = std::exchange(counts[std::invoke(key_of, entry)], 0); count > 0)
      visit(entry, count > 1);
  }
}

void add_partitions(Draft& draft, Topic topic, const Placement& placement) {
  const std::int32_t min_isr = effective_min_isr(draft.image(), topic, placement.front().size());
  for (const std::vector<NodeId>& replicas : placement) {
    PartitionRecord record{
        .id = {topic.id, topic.partition_count++}, .replicas = replicas, .min_isr = min_isr};
    std::ranges::copy_if(replicas, std::back_inserter(record.isr),
                         [&](NodeId id) { return draft.image().is_active(id); });
    record.leader = record.isr.front();
    draft.put(record);
  }
  draft.put(topic.record());
}

Refusable<> check_new_name(const Image& image, const std::string& name) {
  if (name == "__cluster_metadata")
    return refuse(ErrorCode::invalid_request, "The topic name '{}' is reserved.", name);
  TRY(check_topic_name(name));
  if (image.find_topic(name) != nullptr)
    return refuse(ErrorCode::topic_already_exists, "Topic '{}' already exists.", name);
  // Metric names cannot tell a dot from an underscore.
  if (const Topic* other = image.find_lookalike(name)) {
    return refuse(ErrorCode::invalid_topic_exception,
                  "The topic name '{}' collides with the existing topic '{}'.", name, other->name);
  }
  return {};
}

Refusable<Placement> chosen_placement(const Image& image,
                                      const CreateTopicsRequest::Topic& wanted) {
  if (wanted.replication_factor != -1 || wanted.partition_count != -1) {
    return refuse(
        ErrorCode::invalid_request,
        "With a replica assignment, the partition count and replication factor must be -1.");
  }
  Placement placement(wanted.assignments.size());
  for (const auto& [index, replicas] : wanted.assignments) {
    if (index < 0 || index >= std::ssize(placement) || !placement[index].empty()) {
      return refuse(ErrorCode::invalid_replica_assignment,
                    "The assignment must number its partitions from 0 to {}, each once.",
                    placement.size() - 1);
    }
    placement[index] = replicas;
  }
  TRY(check_placement(image, placement, placement.front().size()));
  return placement;
}

std::int64_t partition_count_of(const Image& image, const CreateTopicsRequest::Topic& wanted) {
  if (!wanted.assignments.empty()) return std::ssize(wanted.assignments);
  if (wanted.partition_count != -1) return wanted.partition_count;
  const InternalTopicPlan* internal = plan_of_internal_topic(wanted.name);
  return image.cluster_layers().number(internal != nullptr ? internal->partitions
                                                           : "num.partitions");
}

std::string_view factor_setting_of(const CreateTopicsRequest::Topic& wanted) {
  const InternalTopicPlan* internal = plan_of_internal_topic(wanted.name);
  return internal != nullptr ? internal->replication_factor : "default.replication.factor";
}

Refusable<Placement> automatic_placement(const Image& image,
                                         const CreateTopicsRequest::Topic& wanted) {
  if (wanted.replication_factor == 0 || wanted.replication_factor < -1) {
    return refuse(ErrorCode::invalid_replication_factor,
                  "The replication factor must be positive, or -1 for the default.");
  }
  if (partition_count_of(image, wanted) <= 0) {
    return refuse(ErrorCode::invalid_partitions,
                  "The number of partitions must be positive, or -1 for the default.");
  }
  auto factor = static_cast<std::size_t>(wanted.replication_factor);
  if (wanted.replication_factor == -1) {
    const std::string_view setting = factor_setting_of(wanted);
    factor = image.cluster_layers().size(setting);
    if (is_reserved_topic_name(wanted.name) ||
        image.cluster_layers().lookup(setting).source == ConfigSource::built_in) {
      factor = std::min(factor, image.broker_count() - image.cluster().retiring.size());
    }
  }
  return place_replicas(image, static_cast<std::size_t>(partition_count_of(image, wanted)), factor);
}

Refusable<> create_topic(Draft& draft, const CreateTopicsRequest::Topic& wanted, bool validate_only,
                         CreateTopicsResponse::Topic& result) {
  const Image& image = draft.image();
  TRY(check_new_name(image, wanted.name));
  Topic topic{.name = wanted.name};
  if (const InternalTopicPlan* internal = plan_of_internal_topic(wanted.name))
    topic.settings = internal->topic_settings(image.cluster_layers());
  const bool enables_transactions = wanted.name == transactions_topic;
  if (const Result<> ready =
          enables_transactions ? check_ready_for_transactions(image) : Result<>{};
      !ready)
    return refuse(ErrorCode::invalid_request, "{}", ready.error().message);
  for (const auto& [name, value] : wanted.configs) {
    if (!value)
      return refuse(ErrorCode::invalid_config, "The setting {} has no value.", quoted(name));
    topic.settings[name] = TRY(check_live_setting(ResourceType::topic, name, *value));
  }
  TRY(check_together(image, topic));
  const Placement placement = TRY(wanted.assignments.empty() ? automatic_placement(image, wanted)
                                                             : chosen_placement(image, wanted));
  // Groups must keep working in a cluster that is full.
  if (!is_reserved_topic_name(wanted.name)) TRY(check_room(image, placement.size()));
  result.partition_count = static_cast<std::int32_t>(placement.size());
  result.replication_factor = static_cast<std::int16_t>(placement.front().size());
  if (validate_only) return {};
  if (enables_transactions) {
    ClusterRecord cluster = image.cluster();
    cluster.format_level = std::max(cluster.format_level, transactions_format_level);
    draft.put(cluster);
  }
  result.id = topic.id = Uuid::generate(draft.random());
  add_partitions(draft, std::move(topic), placement);
  return {};
}

Refusable<> grow_topic(Draft& draft, const CreatePartitionsRequest::Topic& wanted,
                       bool validate_only, std::int64_t& allowance) {
  const Image& image = draft.image();
  const Topic* topic = image.find_topic(wanted.name);
  if (topic == nullptr) return unknown_topic(wanted.name);
  if (is_internal(image, *topic)) {
    return refuse(ErrorCode::invalid_partitions,
                  "With more partitions in {}, its coordinators would lose what they have stored.",
                  topic->name);
  }
  if (wanted.count <= topic->partition_count) {
    return refuse(ErrorCode::invalid_partitions,
                  "The topic has {} partitions, and {} would not be an increase.",
                  topic->partition_count, wanted.count);
  }
  const std::int64_t added = wanted.count - topic->partition_count;
  if (added > allowance) return too_many_partitions();
  allowance -= added;
  TRY(check_room(image, static_cast<std::size_t>(added)));
  const std::size_t factor = replication_factor_of(image.partition(*topic, 0));
  Placement placement;
  if (!wanted.assignments) {
    placement = TRY(place_replicas(image, static_cast<std::size_t>(added), factor));
  } else if (std::ssize(*wanted.assignments) != added) {
    return refuse(ErrorCode::invalid_replica_assignment,
                  "{} partitions are to be added, but {} are assigned.", added,
                  wanted.assignments->size());
  } else {
    for (const auto& assignment : *wanted.assignments) placement.push_back(assignment.replicas);
    TRY(check_placement(image, placement, factor));
  }
  if (!validate_only) add_partitions(draft, *topic, placement);
  return {};
}

Refusable<> delete_topic(Draft& draft, DeleteTopicsResponse::Topic& named) {
  if (named.name.has_value() != named.id.is_zero()) {
    return refuse(ErrorCode::invalid_request, "Give either a topic's name or its id.");
  }
  const Topic* topic =
      named.name ? draft.image().find_topic(*named.name) : draft.image().find_topic(named.id);
  if (topic == nullptr && named.name) return unknown_topic(*named.name);
  if (topic == nullptr)
    return refuse(ErrorCode::unknown_topic_id, "No topic has the id {}.", named.id.to_string());
  named.name = topic->name;
  named.id = topic->id;
  if (topic->name == offsets_topic) {
    return refuse(
        ErrorCode::invalid_request,
        "{} holds every group's offsets, and cannot be deleted. Delete the groups instead.",
        topic->name);
  }
  if (topic == find_transactions_topic(draft.image()))
    return refuse(ErrorCode::invalid_request,
                  "{} holds every transaction's state, and cannot be deleted.", topic->name);
  draft.remove_topic(named.id);
  return {};
}

}  // namespace

bool wants_more_brokers(const Image& image, const CreateTopicsRequest& request) {
  std::int64_t active = 0;
  image.for_each_broker(
      [&](const BrokerRecord& broker) { active += broker.state == BrokerState::active ? 1 : 0; });
  return std::ranges::any_of(request.topics, [&](const CreateTopicsRequest::Topic& topic) {
    const std::int64_t by_default = image.cluster_layers().number(factor_setting_of(topic));
    return topic.assignments.empty() &&
           (topic.replication_factor == -1 ? by_default : topic.replication_factor) > active;
  });
}

CreateTopicsResponse decide(Draft& draft, const CreateTopicsRequest& request) {
  std::int64_t total = 0;
  for (const auto& wanted : request.topics)
    total += std::max<std::int64_t>(1, partition_count_of(draft.image(), wanted));
  CreateTopicsResponse response;
  for_each_distinct(
      request.topics, &CreateTopicsRequest::Topic::name, [&](const auto& wanted, bool repeated) {
        auto& result =
            response.topics.emplace_back(CreateTopicsResponse::Topic{.name = wanted.name});
        if (total > most_new_partitions_per_request)
          return set_refusal(result, too_many_partitions().error());
        const Refusable<> created =
            repeated ? named_twice() : create_topic(draft, wanted, request.validate_only, result);
        if (!created) set_refusal(result, created.error());
      });
  return response;
}

CreatePartitionsResponse decide(Draft& draft, const CreatePartitionsRequest& request) {
  CreatePartitionsResponse response;
  std::int64_t allowance = most_new_partitions_per_request;
  for_each_distinct(
      request.topics, &CreatePartitionsRequest::Topic::name,
      [&](const auto& wanted, bool repeated) {
        auto& result =
            response.topics.emplace_back(CreatePartitionsResponse::Topic{.name = wanted.name});
        const Refusable<> grown =
            repeated ? named_twice() : grow_topic(draft, wanted, request.validate_only, allowance);
        if (!grown) set_refusal(result, grown.error());
      });
  return response;
}

DeleteTopicsResponse decide(Draft& draft, const DeleteTopicsRequest& request) {
  DeleteTopicsResponse response;
  const auto key_of = [](const DeleteTopicsRequest::Topic& topic) {
    return std::pair{topic.name, topic.id};
  };
  for_each_distinct(request.topics, key_of, [&](const auto& wanted, bool repeated) {
    auto& result = response.topics.emplace_back(
        DeleteTopicsResponse::Topic{.name = wanted.name, .id = wanted.id});
    const Refusable<> deleted = repeated ? named_twice() : delete_topic(draft, result);
    if (!deleted) set_refusal(result, deleted.error());
  });
  return response;
}

}  // namespace paceline
