#include "cli/configs.h"

#include "base/text.h"
#include "cli/blocking_client.h"
#include "cli/json_output.h"
#include "cli/key_value.h"
#include "cli/user_configs.h"
#include "platform/terminal.h"
#include "protocol/describe_configs.h"
#include "protocol/incremental_alter_configs.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

// A setting that was changed live for one broker.
constexpr ConfigSource single_broker_source{2};

struct Entity {
  ResourceType type;
  std::optional<std::string> name;  // Null for all of the type, and empty for the brokers' default.

  bool is_topic() const { return type == ResourceType::topic; }
  bool is_one_broker() const { return !is_topic() && name && !name->empty(); }
  NodeId broker() const { return static_cast<NodeId>(*parse_integer(*name)); }
  std::string label() const { return (is_topic() ? "topic " : "broker ") + printable(*name); }
  Json json() const {
    return {{"type", is_topic() ? "topic" : "broker"},
            {"name", name->empty() ? Json() : Json(*name)}};
  }
};

using DescribedConfig = DescribeConfigsResponse::Resource::Config;

Result<Entity> topic_entity(const std::string& name) {
  if (const auto legal = check_topic_name(name); !legal)
    return failure("{}", legal.error().message);
  return Entity{ResourceType::topic, name};
}

Result<Entity> broker_entity(const std::string& name) {
  const auto id = parse_integer(name);
  if (!id || *id < 0 || *id > INT32_MAX) return failure("{} is not a broker id", quoted(name));
  return Entity{ResourceType::broker, std::to_string(*id)};
}

Result<Entity> choose_entity(const ConfigsOptions& options) {
  if (options.entity_types.size() + int{options.topic.has_value()} +
          int{options.broker.has_value()} + int{options.broker_defaults} !=
      1)
    return failure("give exactly one of --entity-type, --topic, --broker and --broker-defaults");
  if (options.entity_types.empty() && !options.entity_names.empty())
    return failure("--entity-name and --entity-default require --entity-type");
  if (options.entity_names.size() > 1)
    return failure("--entity-name excludes --entity-default, and may be given once");
  if (options.topic) return topic_entity(*options.topic);
  if (options.broker) return broker_entity(*options.broker);
  if (options.broker_defaults) return Entity{ResourceType::broker, ""};

  const std::string& type = options.entity_types.front();
  const std::optional<std::string> name =
      options.entity_names.empty() ? std::nullopt : options.entity_names.front();
  const bool is_default = !options.entity_names.empty() && !name;
  if (type == "topics") {
    if (is_default) return failure("--entity-default is only for brokers, users and clients");
    return name ? topic_entity(*name) : Entity{ResourceType::topic};
  }
  if (type != "brokers")
    return failure("--entity-type must be topics, brokers, users or clients, not {}", quoted(type));
  if (is_default) return Entity{ResourceType::broker, ""};
  return name ? broker_entity(*name) : Entity{ResourceType::broker};
}

Json alteration_json(const Entity& entity, const IncrementalAlterConfigsRequest::Resource& change) {
  Json json = entity.json();
  json["set"] = Json::object();
  json["deleted"] = Json::array();
  for (const auto& config : change.configs) {
    if (config.value) {
      json["set"][config.name] = config.value;
    } else {
      json["deleted"].push_back(config.name);
    }
  }
  return json;
}

Result<> alter_configs(BlockingClient& client, const Entity& entity,
                       const ConfigsOptions& options) {
  if (!entity.name) return failure("--alter requires --entity-name or --entity-default");
  IncrementalAlterConfigsRequest::Resource resource{entity.type, *entity.name};
  for (const std::string& list : options.deletions) {
    for (const std::string& key : split_list(list)) {
      resource.configs.push_back({key, ConfigOperation::remove});
    }
  }
  for (const std::string& list : options.additions) {
    for (const KeyValue& setting : TRY(parse_additions(list))) {
      resource.configs.push_back(
          {setting.key, ConfigOperation::set, std::string{trim(setting.value)}});
    }
  }
  if (resource.configs.empty()) return failure("--alter requires --add-config or --delete-config");

  TRY(client.fetch_brokers());
  const IncrementalAlterConfigsRequest request{.resources = {std::move(resource)}};
  const auto response = TRY(entity.is_one_broker() ? client.ask_broker(entity.broker(), request)
                                                   : client.change(request));
  if (response.resources.empty()) return failure("the broker's response names no resource");
  TRY(check_response(response.resources.front().error, response.resources.front().message));
  if (options.json) {
    print_json(alteration_json(entity, request.resources.front()));
    return {};
  }
  write_output(entity.name->empty()
                   ? "Completed updating default config for brokers in the cluster.\n"
                   : fmt::format("Completed updating config for {}.\n", entity.label()));
  return {};
}

std::string_view source_name(ConfigSource source) {
  switch (source) {
    case ConfigSource::topic:
      return "DYNAMIC_TOPIC_CONFIG";
    case ConfigSource::cluster:
      return "DYNAMIC_DEFAULT_BROKER_CONFIG";
    case ConfigSource::file:
      return "STATIC_BROKER_CONFIG";
    case ConfigSource::built_in:
      return "DEFAULT_CONFIG";
    default:
      return source == single_broker_source ? "DYNAMIC_BROKER_CONFIG" : "UNKNOWN";
  }
}

void print_config(const DescribedConfig& config) {
  std::vector<std::string> synonyms;
  synonyms.reserve(config.synonyms.size());
  for (const auto& synonym : config.synonyms) {
    synonyms.push_back(fmt::format("{}:{}={}", source_name(synonym.source), synonym.name,
                                   synonym.value.value_or("null")));
  }
  const std::string line =
      fmt::format("  {}={} sensitive={} synonyms={{{}}}", config.name,
                  config.value.value_or("null"), config.sensitive, join(synonyms, ", "));
  write_output(printable(line) + "\n");
}

void print_entity(const Entity& entity, const std::vector<DescribedConfig>& configs, bool all) {
  write_output(entity.name->empty() ? "Default configs for brokers in the cluster are:\n"
                                    : fmt::format("{} configs for {} are:\n",
                                                  all ? "All" : "Dynamic", entity.label()));
  std::ranges::for_each(configs, print_config);
}

// For a setting or one of its synonyms.
template <typename Config>
Json sourced_value_json(const Config& config) {
  return {{"name", config.name}, {"value", config.value}, {"source", source_name(config.source)}};
}

Json entity_configs_json(const Entity& entity, const std::vector<DescribedConfig>& configs) {
  Json json = entity.json();
  json["configs"] = Json::array();
  for (const DescribedConfig& config : configs) {
    Json entry = sourced_value_json(config);
    entry["sensitive"] = config.sensitive;
    entry["synonyms"] = Json::array();
    for (const auto& synonym : config.synonyms)
      entry["synonyms"].push_back(sourced_value_json(synonym));
    json["configs"].push_back(std::move(entry));
  }
  return json;
}

Result<std::vector<DescribedConfig>> fetch_entity_configs(BlockingClient& client,
                                                          const Entity& entity, bool all) {
  const DescribeConfigsRequest request{.resources = {{entity.type, *entity.name}},
                                       .include_synonyms = true};
  auto response = TRY(entity.is_one_broker() ? client.ask_broker(entity.broker(), request)
                                             : client.query(request));
  if (response.resources.empty()) return failure("the broker's response names no resource");
  auto& resource = response.resources.front();
  if (resource.error == ErrorCode::unknown_topic_or_partition) {
    return failure("topic {} does not exist", quoted(*entity.name));
  }
  TRY(check_response(resource.error, resource.message));

  ConfigSource own_source = entity.is_topic() ? ConfigSource::topic : ConfigSource::cluster;
  if (entity.is_one_broker()) own_source = single_broker_source;
  std::ranges::sort(resource.configs, {}, &DescribedConfig::name);
  std::erase_if(resource.configs,
                [&](const DescribedConfig& config) { return !all && config.source != own_source; });
  return std::move(resource.configs);
}

Result<> describe_configs(BlockingClient& client, const Entity& entity,
                          const ConfigsOptions& options) {
  const bool every_topic = entity.is_topic() && !entity.name;
  const auto metadata = TRY(every_topic ? client.fetch_all_topics() : client.fetch_brokers());

  std::vector<std::string> names;
  if (entity.name) {
    names.push_back(*entity.name);
  } else if (every_topic) {
    for (const auto& topic : metadata.topics) {
      if (topic.name) names.push_back(*topic.name);
    }
    std::ranges::sort(names);
  } else {
    for (const auto& [id, endpoint] : client.cluster().brokers()) {
      names.push_back(std::to_string(raw(id)));
    }
    names.emplace_back();
  }
  Json entities = Json::array();
  for (const std::string& name : names) {
    const Entity one{entity.type, name};
    const auto configs = TRY(fetch_entity_configs(client, one, options.all));
    if (options.json) {
      entities.push_back(entity_configs_json(one, configs));
    } else {
      print_entity(one, configs, options.all);
    }
  }
  if (options.json) print_json({{"entities", std::move(entities)}});
  return {};
}

}  // namespace

Result<> run_command(EpollLoop& loop, const ConfigsOptions& options) {
  if (options.describe == options.alter) return failure("give either --describe or --alter");
  if (is_about_users_or_clients(options)) return configure_users_or_clients(loop, options);
  const Entity entity = TRY(choose_entity(options));
  BlockingClient client(loop, TRY(load_client_setup(options.bootstrap)));
  return options.alter ? alter_configs(client, entity, options)
                       : describe_configs(client, entity, options);
}

}  // namespace paceline
