#include "metadata/checked_apply.h"

#include "base/text.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

// No more than this, since another release may allow values that ours does not.
Result<> check_numbers(const std::vector<Property>& settings,
                       const Setting* (*find)(std::string_view)) {
  for (const Property& property : settings) {
    const Setting* setting = find(property.name);
    if (setting != nullptr && !parse_integer(property.value) &&
        (setting->type == SettingType::int32 || setting->type == SettingType::int64)) {
      return failure("{} is not a number", property.name);
    }
  }
  return {};
}

Result<> check_topic_record(const Image& image, const TopicRecord& topic) {
  if (!check_topic_name(topic.name)) return failure("a topic has an illegal name");
  const Topic* old = image.find_topic(topic.id);
  if (image.find_topic(topic.name) != old)
    return failure("the topic {} has changed its id or its name", topic.name);
  if (topic.partition_count < (old != nullptr ? old->partition_count : 1))
    return failure("the topic {} has too few partitions", topic.name);
  return check_numbers(topic.settings, find_topic_setting);
}

Result<> check_history(const MetadataDelta& delta) {
  const auto is_absurd = [](std::int64_t count) { return count < 0 || count > INT64_MAX / 2; };
  const HistoryTotals totals = delta.history_totals.value_or(HistoryTotals{});
  const std::array counts{totals.last_serial, totals.expansions, totals.elections,
                          totals.unclean_elections, totals.best_log_elections};
  if (std::ranges::any_of(counts, is_absurd) || std::ranges::any_of(totals.shrinks, is_absurd) ||
      std::ranges::any_of(delta.events, is_absurd, &HistoryEvent::serial))
    return failure("its history has an impossible count");
  return {};
}

Result<> check_partitions(const Image& image, const MetadataDelta& delta) {
  for (const PartitionRecord& record : delta.partitions) {
    const Topic* topic = image.find_topic(record.id.topic);
    if (topic == nullptr || record.id.index < 0 || record.id.index >= topic->partition_count ||
        record.replicas.size() <= record.adding.size()) {
      return failure("{} belongs to no topic, or has no replicas", image.name_of(record.id));
    }
  }
  for (const TopicRecord& topic : delta.topics) {
    for (std::int32_t index = 0; index < topic.partition_count; ++index) {
      if (image.find_partition({topic.id, index}) == nullptr)
        return failure("{}-{} has no record", topic.name, index);
    }
  }
  return {};
}

// A release that knew no operations leaves the plan out of its snapshots, but keeps the later
// entries that speak of it. Moves that are under way go on as plain reassignments.
void forget_operation_without_plan(Image& image) {
  const auto& operation = image.cluster().operation;
  if (!operation || operation->begun <= 0 || !image.planned_moves().empty()) return;
  ClusterRecord cluster = image.cluster();
  cluster.operation.reset();
  image.apply({.cluster = std::move(cluster)}, image.index());
}

}  // namespace

Result<Image> checked_apply(Image image, const MetadataDelta& delta, MetadataIndex index) {
  TRY(check_history(delta));
  if (delta.cluster) {
    TRY(check_numbers(delta.cluster->settings, find_node_setting));
    TRY(check_numbers(delta.cluster->agreed_settings, find_node_setting));
    for (const auto& own : delta.cluster->broker_settings)
      TRY(check_numbers(own.settings, find_node_setting));
  }
  for (const BrokerRecord& broker : delta.brokers) {
    if (broker.description.shard_count < 1)
      return failure("broker {} has no shards", broker.description.id);
  }
  for (const Uuid id : delta.removed_topics) {
    if (image.find_topic(id) == nullptr)
      return failure("it removes the unknown topic {}", id.to_string());
    image.apply({.removed_topics = {id}}, index);
  }
  for (const TopicRecord& topic : delta.topics) {
    TRY(check_topic_record(image, topic));
    image.apply({.topics = {topic}}, index);
  }
  image.apply({.cluster = delta.cluster,
               .brokers = delta.brokers,
               .partitions = delta.partitions,
               .removed_brokers = delta.removed_brokers,
               .events = delta.events,
               .history_totals = delta.history_totals,
               .planned_moves = delta.planned_moves,
               .access = delta.access},
              index);
  TRY(check_partitions(image, delta));
  forget_operation_without_plan(image);
  if (const auto& operation = image.cluster().operation;
      operation && (operation->settled < 0 || operation->settled > operation->begun ||
                    operation->begun > std::ssize(image.planned_moves()))) {
    return failure("its operation has moves that were never planned");
  }
  return image;
}

}  // namespace paceline
