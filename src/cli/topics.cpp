#include "cli/topics.h"

#include "base/text.h"
#include "cli/json_output.h"
#include "cli/key_value.h"
#include "cli/topic_description.h"
#include "cli/topic_pattern.h"
#include "platform/terminal.h"
#include "protocol/create_partitions.h"
#include "protocol/create_topics.h"
#include "protocol/delete_topics.h"
#include "protocol/internal_topics.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

using ReplicaLists = std::vector<std::vector<NodeId>>;
using Selection = std::vector<MetadataResponse::Topic>;

// The rules that the declarations of the flags cannot express.
Result<> check_combination(const TopicsOptions& options) {
  const auto actions = {options.create, options.list, options.describe, options.alter,
                        options.remove};
  if (std::ranges::count(actions, true) != 1) {
    return failure("give exactly one of --create, --list, --describe, --alter and --delete");
  }
  if (!options.topic && !options.list && !options.describe) return failure("--topic is required");
  if (options.topic && options.topic_id) return failure("give --topic or --topic-id, not both");
  if (options.alter && !options.partitions) return failure("--alter requires --partitions");
  if ((options.partitions || options.replica_assignment) && !options.create && !options.alter) {
    return failure("--partitions and --replica-assignment require --create or --alter");
  }
  if (options.create && options.replica_assignment &&
      (options.partitions || options.replication_factor)) {
    return failure("--replica-assignment excludes --partitions and --replication-factor");
  }
  if (options.filters.with_overrides && options.filters.picks_partitions()) {
    return failure("--topics-with-overrides excludes the filters on partitions");
  }
  return {};
}

Result<ReplicaLists> parse_assignment(const std::optional<std::string>& text) {
  ReplicaLists lists;
  if (!text) return lists;
  const auto malformed = failure("--replica-assignment {} is not like 1:2,2:3", quoted(*text));
  for (const std::string& partition : split_list(*text)) {
    std::vector<NodeId>& replicas = lists.emplace_back();
    for (const std::string& word : split_list(partition, ':')) {
      const auto id = parse_integer(word);
      if (!id || *id < 0 || *id > INT32_MAX) return malformed;
      replicas.push_back(static_cast<NodeId>(*id));
    }
    if (std::ssize(replicas) != std::ranges::count(partition, ':') + 1) return malformed;
  }
  if (std::ssize(lists) != std::ranges::count(*text, ',') + 1) return malformed;
  return lists;
}

// The first error of a response that has an entry for each topic.
template <typename Response>
Result<> check_each_topic(const Response& response) {
  if (response.topics.empty()) return failure("the broker's response names no topic");
  for (const auto& topic : response.topics) TRY(check_response(topic.error, topic.message));
  return {};
}

Result<> create_topic(BlockingClient& client, const TopicsOptions& options) {
  if (const auto legal = check_topic_name(*options.topic); !legal) {
    return failure("{}", legal.error().message);
  }
  CreateTopicsRequest::Topic topic{.name = *options.topic,
                                   .partition_count = options.partitions.value_or(-1),
                                   .replication_factor = options.replication_factor.value_or(-1)};
  for (auto& replicas : TRY(parse_assignment(options.replica_assignment))) {
    const auto index = static_cast<std::int32_t>(topic.assignments.size());
    topic.assignments.push_back({index, std::move(replicas)});
  }
  for (const std::string& argument : options.configs) {
    const KeyValue config = TRY(KeyValue::parse(argument));
    topic.configs.push_back({config.key, std::string{trim(config.value)}});
  }

  TRY(client.fetch_brokers());
  const auto response = TRY(client.change(CreateTopicsRequest{.topics = {std::move(topic)}}));
  const bool existed = options.if_not_exists && !response.topics.empty() &&
                       response.topics.front().error == ErrorCode::topic_already_exists;
  if (!existed) TRY(check_each_topic(response));
  if (options.json) {
    print_json({{"created", existed ? Json::array() : Json::array({*options.topic})}});
  } else if (!existed) {
    write_output(fmt::format("Created topic {}.\n", *options.topic));
  }
  return {};
}

Result<Selection> select_topics(Selection topics, const TopicsOptions& options) {
  const auto matches = TRY(compile_topic_pattern(options.topic.value_or(".*")));
  std::erase_if(topics, [&](const MetadataResponse::Topic& topic) {
    return !topic.name || !matches(*topic.name) ||
           (options.topic_id && topic.id.to_string() != *options.topic_id) ||
           (options.exclude_internal && (topic.is_internal || is_reserved_topic_name(*topic.name)));
  });
  const auto& wanted = options.topic ? options.topic : options.topic_id;
  if (topics.empty() && wanted && !options.list && !options.if_exists) {
    return failure("topic {} does not exist", quoted(*wanted));
  }
  std::ranges::sort(topics, {}, &MetadataResponse::Topic::name);
  return topics;
}

Result<> add_partitions(BlockingClient& client, const Selection& topics,
                        const TopicsOptions& options) {
  const ReplicaLists lists = TRY(parse_assignment(options.replica_assignment));
  CreatePartitionsRequest request;
  for (const auto& topic : topics) {
    request.topics.push_back({.name = *topic.name, .count = *options.partitions});
    if (lists.empty()) continue;
    // The flag lists every partition, and the request only the new ones.
    auto& assignments = request.topics.back().assignments.emplace();
    for (std::size_t i = topic.partitions.size(); i < lists.size(); ++i) {
      assignments.push_back({lists[i]});
    }
  }
  return check_each_topic(TRY(client.change(std::move(request))));
}

Result<> delete_topics(BlockingClient& client, const std::vector<std::string>& names) {
  DeleteTopicsRequest request{.names = names};  // The version decides which list is sent.
  for (const std::string& name : names) request.topics.push_back({.name = name});
  return check_each_topic(TRY(client.change(std::move(request))));
}

}  // namespace

Result<> run_command(EpollLoop& loop, const TopicsOptions& options) {
  TRY(check_combination(options));
  BlockingClient client(loop, TRY(load_client_setup(options.bootstrap)));
  if (options.create) return create_topic(client, options);

  MetadataResponse metadata = TRY(client.fetch_all_topics());
  const Selection topics = TRY(select_topics(std::move(metadata.topics), options));
  std::vector<std::string> names;
  for (const auto& topic : topics) names.push_back(*topic.name);
  if (options.describe) {
    std::vector<NodeId> live_brokers;
    live_brokers.reserve(metadata.brokers.size());
    for (const auto& broker : metadata.brokers) live_brokers.push_back(broker.id);
    return describe_topics(client, names, live_brokers, options);
  }
  if (options.alter && !names.empty()) TRY(add_partitions(client, topics, options));
  if (options.remove && !names.empty()) TRY(delete_topics(client, names));
  if (options.json) {
    const char* change = options.alter ? "altered" : "deleted";
    print_json({{options.list ? "topics" : change, names}});
  } else if (options.list) {
    for (const std::string& name : names) write_output(printable(name) + "\n");
  }
  return {};
}

}  // namespace paceline
