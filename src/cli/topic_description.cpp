#include "cli/topic_description.h"

#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "cli/json_output.h"
#include "platform/terminal.h"
#include "protocol/describe_configs.h"
#include "protocol/describe_topic_partitions.h"
#include "protocol/list_partition_reassignments.h"

namespace paceline {
namespace {

using PartitionFacts = DescribeTopicPartitionsResponse::Topic::Partition;
using Reassignment = ListPartitionReassignmentsResponse::Topic::Partition;

struct TopicFacts {
  Uuid id;
  std::vector<PartitionFacts> partitions;
  std::map<std::string, std::optional<std::string>> overrides;
  std::map<std::int32_t, Reassignment> reassignments;
  std::int64_t min_isr = 1;

  // Replicas that are being added do not count until their reassignment is done.
  std::int64_t replication_factor(const PartitionFacts& partition) const {
    const Reassignment* moving = find_in(reassignments, partition.index);
    return std::ssize(moving != nullptr ? without(partition.replicas, moving->adding)
                                        : partition.replicas);
  }
  std::int64_t replication_factor() const {
    return partitions.empty() ? 0 : replication_factor(partitions.front());
  }
};
using FactsByName = std::map<std::string, TopicFacts>;

// A topic that is deleted while we ask about it is left out.
Result<FactsByName> fetch_partitions(BlockingClient& client,
                                     const std::vector<std::string>& names) {
  FactsByName facts;
  DescribeTopicPartitionsRequest request;
  for (const std::string& name : names) request.topics.push_back({name});
  for (;;) {
    auto page = TRY(client.query(request));
    for (auto& topic : page.topics) {
      if (topic.error == ErrorCode::unknown_topic_or_partition || !topic.name) continue;
      TRY(check_response(topic.error));
      TopicFacts& known = facts[*topic.name];
      known.id = topic.id;
      std::ranges::move(topic.partitions, std::back_inserter(known.partitions));
    }
    if (!page.next_cursor) return facts;
    if (page.next_cursor == request.cursor) return failure("the broker repeats a page of topics");
    request.cursor = page.next_cursor;
  }
}

Result<> fetch_settings(BlockingClient& client, FactsByName& facts) {
  DescribeConfigsRequest request;
  for (const auto& [name, topic] : facts) request.resources.push_back({ResourceType::topic, name});
  const auto response = TRY(client.query(std::move(request)));
  for (const auto& resource : response.resources) {
    if (resource.error == ErrorCode::unknown_topic_or_partition) facts.erase(resource.name);
    TopicFacts* topic = find_in(facts, resource.name);
    if (topic == nullptr) continue;
    TRY(check_response(resource.error, resource.message));
    for (const auto& config : resource.configs) {
      const std::string value = config.value.value_or("null");
      if (config.source != ConfigSource::built_in) topic->overrides[config.name] = config.value;
      if (config.name == "min.insync.replicas") topic->min_isr = parse_integer(value).value_or(1);
    }
  }
  return {};
}

// Only the controller knows of reassignments, and topics must be describable while it is down.
void fetch_reassignments(BlockingClient& client, FactsByName& facts) {
  constexpr Duration patience = 2s;
  const auto response =
      client.query(ListPartitionReassignmentsRequest{.timeout_ms = to_millis(patience)},
                   {patience + 1s, patience + 1s});
  const Result<> listed = response ? check_response(response->error, response->message)
                                   : std::unexpected(response.error());
  if (!listed) return write_complaint("reassignments are not shown: " + listed.error().message);
  for (const auto& topic : response->topics) {
    TopicFacts* known = find_in(facts, topic.name);
    if (known == nullptr) continue;
    for (const Reassignment& moving : topic.partitions) known->reassignments[moving.index] = moving;
  }
}

bool is_picked(const PartitionFacts& partition, const TopicFacts& topic,
               const std::vector<NodeId>& live_brokers, const DescribeFilters& only) {
  const std::int64_t in_sync = std::ssize(partition.isr);
  return (only.under_replicated && in_sync < topic.replication_factor(partition)) ||
         (only.under_min_isr && (!partition.leader || in_sync < topic.min_isr)) ||
         (only.at_min_isr && in_sync == topic.min_isr) ||
         (only.unavailable && (!partition.leader || !contains(live_brokers, *partition.leader)));
}

void print_header(const std::string& name, const TopicFacts& topic) {
  std::set<std::string> settings;
  for (const auto& [key, value] : topic.overrides)
    settings.insert(printable(key + "=" + value.value_or("null")));
  write_output(fmt::format(
      "Topic: {}\tTopicId: {}\tPartitionCount: {}\tReplicationFactor: {}\tConfigs: {}\n",
      printable(name), topic.id.to_string(), topic.partitions.size(), topic.replication_factor(),
      join(settings)));
}

void print_partition(const std::string& name, const PartitionFacts& partition,
                     const Reassignment* moving) {
  const std::string changes = moving == nullptr
                                  ? ""
                                  : fmt::format("\tAdding Replicas: {}\tRemoving Replicas: {}",
                                                join(moving->adding), join(moving->removing));
  const auto if_known = [](const auto& nodes) { return nodes ? join(*nodes) : "N/A"; };
  write_output(fmt::format(
      "\tTopic: {}\tPartition: {}\tLeader: {}\tReplicas: {}\tIsr: {}{}\tElr: {}\tLastKnownElr: "
      "{}\n",
      printable(name), partition.index,
      partition.leader ? std::to_string(raw(*partition.leader)) : "none", join(partition.replicas),
      join(partition.isr), changes, if_known(partition.elr), if_known(partition.last_known_elr)));
}

Json described_partition_json(const PartitionFacts& partition, const Reassignment* moving) {
  const Reassignment change = moving != nullptr ? *moving : Reassignment{};
  return {{"partition", partition.index},   {"leader", partition.leader},
          {"replicas", partition.replicas}, {"isr", partition.isr},
          {"elr", partition.elr},           {"last_known_elr", partition.last_known_elr},
          {"adding", change.adding},        {"removing", change.removing}};
}

Json described_topic_json(const std::string& name, const TopicFacts& topic,
                          const std::vector<PartitionFacts>& shown) {
  Json partitions = Json::array();
  for (const PartitionFacts& partition : shown) {
    partitions.push_back(
        described_partition_json(partition, find_in(topic.reassignments, partition.index)));
  }
  return {{"name", name},
          {"id", topic.id.to_string()},
          {"partition_count", topic.partitions.size()},
          {"replication_factor", topic.replication_factor()},
          {"min_isr", topic.min_isr},
          {"configs", topic.overrides},
          {"partitions", std::move(partitions)}};
}

}  // namespace

Result<> describe_topics(BlockingClient& client, const std::vector<std::string>& names,
                         const std::vector<NodeId>& live_brokers, const TopicsOptions& options) {
  const DescribeFilters& filters = options.filters;
  FactsByName facts;
  // To the broker, no names would mean all of them.
  if (!names.empty()) {
    facts = TRY(fetch_partitions(client, names));
    TRY(fetch_settings(client, facts));
    fetch_reassignments(client, facts);
  }
  Json topics = Json::array();
  for (auto& [name, topic] : facts) {
    std::ranges::sort(topic.partitions, {}, &PartitionFacts::index);
    std::vector<PartitionFacts> shown;
    for (const PartitionFacts& partition : topic.partitions) {
      if (!filters.picks_partitions() || is_picked(partition, topic, live_brokers, filters))
        shown.push_back(partition);
    }
    if (filters.with_overrides && topic.overrides.empty()) continue;
    if (filters.picks_partitions() && shown.empty()) continue;
    if (options.json) {
      topics.push_back(described_topic_json(name, topic, shown));
      continue;
    }
    if (!filters.picks_partitions()) print_header(name, topic);
    if (filters.with_overrides) continue;
    for (const PartitionFacts& partition : shown)
      print_partition(name, partition, find_in(topic.reassignments, partition.index));
  }
  if (options.json) print_json({{"topics", std::move(topics)}});
  return {};
}

}  // namespace paceline
