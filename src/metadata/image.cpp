#include "metadata/image.h"

#include "base/ranges.h"
#include "protocol/internal_topics.h"

namespace paceline {
namespace {

std::string folded(std::string_view name) {
  std::string text{name};
  std::ranges::replace(text, '.', '_');
  return text;
}

}  // namespace

TopicRecord Topic::record() const { return {id, name, partition_count, to_list(settings)}; }

Image::Image()
    : cluster_(std::make_shared<const Cluster>()),
      planned_moves_(std::make_shared<const std::vector<PlannedMove>>()) {}

const Topic* Image::find_topic(std::string_view name) const {
  const Uuid* id = topic_ids_.find(name);
  return id != nullptr ? topics_.find(*id) : nullptr;
}

const Topic* Image::find_lookalike(std::string_view name) const {
  const Uuid* id = folded_names_.find(folded(name));
  return id != nullptr ? topics_.find(*id) : nullptr;
}

const PartitionRecord& Image::partition(const Topic& topic, std::int32_t index) const {
  const PartitionRecord* record = find_partition({topic.id, index});
  INVARIANT(record != nullptr, "{}-{} has no record", topic.name, index);
  return *record;
}

bool Image::is_active(NodeId id) const {
  const BrokerRecord* broker = find_broker(id);
  return broker != nullptr && broker->state == BrokerState::active;
}

bool Image::is_online(NodeId id) const {
  const BrokerRecord* broker = find_broker(id);
  return broker != nullptr && broker->state != BrokerState::fenced;
}

bool Image::is_retiring(NodeId id) const { return contains(cluster().retiring, id); }
bool Image::is_drained(NodeId id) const {
  return contains(cluster().drained, id) || is_retiring(id);
}

void Image::for_each_broker(const std::function<void(const BrokerRecord&)>& visit) const {
  brokers_.for_each(visit);
}

void Image::for_each_topic(const std::function<void(const Topic&)>& visit) const {
  topic_ids_.for_each([&, topics = topics_](Uuid id) { visit(*topics.find(id)); });
}

void Image::for_each_partition(const std::function<void(const PartitionRecord&)>& visit) const {
  partitions_.for_each(visit);
}

SettingLayers Image::cluster_layers() const {
  return {.cluster = &cluster_->settings, .agreed = &cluster_->agreed_settings};
}

SettingLayers Image::broker_layers(NodeId broker, const Properties& file) const {
  SettingLayers layers = cluster_layers();
  layers.broker = find_in(cluster_->broker_settings, broker);
  layers.file = &file;
  return layers;
}

SettingLayers Image::topic_layers(const Topic& topic, SettingLayers defaults) const {
  defaults.topic = &topic.settings;
  defaults.replication_factor = replication_factor_of(partition(topic, 0));
  return defaults;
}

std::string Image::name_of(PartitionId id) const {
  const Topic* topic = find_topic(id.topic);
  return fmt::format("{}-{}", topic != nullptr ? topic->name : id.topic.to_string(), id.index);
}

void Image::apply(const MetadataDelta& delta, MetadataIndex index) {
  index_ = index;
  if (const auto& record = delta.cluster) {
    Cluster next{*record, to_properties(record->settings), to_properties(record->agreed_settings)};
    for (const auto& [broker, settings] : record->broker_settings)
      next.broker_settings[broker] = to_properties(settings);
    cluster_ = std::make_shared<const Cluster>(std::move(next));
  }
  for (const NodeId id : delta.removed_brokers) brokers_.erase(id);
  for (const BrokerRecord& broker : delta.brokers) brokers_.set(broker.description.id, broker);
  for (const Uuid id : delta.removed_topics) remove_topic(id);
  for (const TopicRecord& topic : delta.topics) {
    topics_.set(topic.id,
                {topic.id, topic.name, topic.partition_count, to_properties(topic.settings)});
    topic_ids_.set(topic.name, topic.id);
    folded_names_.set(folded(topic.name), topic.id);
  }
  for (const PartitionRecord& record : delta.partitions) partitions_.set(record.id, record);
  history_.apply(delta);
  access_.apply(delta.access);
  if (const auto& moves = delta.planned_moves)
    planned_moves_ = std::make_shared<const std::vector<PlannedMove>>(*moves);
}

void Image::remove_topic(Uuid id) {
  const Topic* topic = find_topic(id);
  INVARIANT(topic != nullptr, "removing the unknown topic {}", id.to_string());
  for (std::int32_t index = 0; index < topic->partition_count; ++index) {
    partitions_.erase({id, index});
    history_.forget({id, index});
  }
  topic_ids_.erase(topic->name);
  folded_names_.erase(folded(topic->name));
  topics_.erase(id);
}

MetadataDelta Image::snapshot() const {
  MetadataDelta whole{.cluster = cluster()};
  for_each_broker([&](const BrokerRecord& broker) { whole.brokers.push_back(broker); });
  for_each_topic([&](const Topic& topic) { whole.topics.push_back(topic.record()); });
  for_each_partition([&](const PartitionRecord& record) { whole.partitions.push_back(record); });
  history_.for_each([&](const HistoryEvent& event) { whole.events.push_back(event); });
  whole.history_totals = history_.totals();
  whole.planned_moves = planned_moves();
  whole.access = access_.snapshot();
  return whole;
}

Properties to_properties(const std::vector<Property>& list) {
  Properties properties;
  for (const Property& property : list) properties[property.name] = property.value;
  return properties;
}

std::vector<Property> to_list(const Properties& properties) {
  std::vector<Property> list;
  for (const auto& [name, value] : properties) list.push_back({name, value});
  return list;
}

std::optional<Endpoint> endpoint_of(const BrokerRecord& broker, std::string_view listener) {
  for (const auto& candidate : broker.description.listeners) {
    if (candidate.name == listener)
      return Endpoint{candidate.host, static_cast<std::uint16_t>(candidate.port)};
  }
  return std::nullopt;
}

Endpoint peer_endpoint_of(const BrokerRecord& broker) {
  return endpoint_of(broker, broker.description.peer_listener).value_or(Endpoint{});
}

const Topic* find_transactions_topic(const Image& image) {
  return image.cluster().format_level >= transactions_format_level
             ? image.find_topic(transactions_topic)
             : nullptr;
}

bool is_internal(const Image& image, const Topic& topic) {
  return topic.name == offsets_topic ||
         (topic.name == transactions_topic && find_transactions_topic(image) != nullptr);
}

Result<> check_ready_for_transactions(const Image& image) {
  Result<> ready;
  image.for_each_broker([&](const BrokerRecord& broker) {
    if (broker.description.format_level < transactions_format_level)
      ready = failure(
          "Transactions need every node to be upgraded, and broker {} or the controller is not.",
          broker.description.id);
  });
  if (image.find_topic(transactions_topic) != nullptr)
    return failure("An ordinary topic is named {}. Delete it to use transactions.",
                   transactions_topic);
  return ready;
}

}  // namespace paceline
