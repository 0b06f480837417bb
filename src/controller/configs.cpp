#include "controller/configs.h"

#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "controller/agreed_settings.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

using Edit = IncrementalAlterConfigsRequest::Resource::Config;

Refusable<const Setting*> find_live_setting(ResourceType type, std::string_view name) {
  if (type == ResourceType::topic) {
    if (const Setting* setting = find_topic_setting(name)) return setting;
    return refuse(ErrorCode::invalid_config, "Unknown or unsupported topic setting {}{}",
                  quoted(name), suggest_name(name, &Setting::topic_name));
  }
  const Setting* setting = find_node_setting(name);
  if (setting != nullptr && setting->is_live()) return setting;
  return refuse(ErrorCode::invalid_config, "{} cannot be changed live.", quoted(name));
}

Refusable<> apply_edit(ResourceType type, const Edit& edit, const SettingLayers& layers,
                       Properties& settings) {
  if (edit.operation == ConfigOperation::remove) {
    settings.erase(edit.name);
    return {};
  }
  if (!edit.value)
    return refuse(ErrorCode::invalid_request, "The setting {} has no value.", quoted(edit.name));
  std::string value = *edit.value;
  if (edit.operation == ConfigOperation::append || edit.operation == ConfigOperation::subtract) {
    if (TRY(find_live_setting(type, edit.name))->type != SettingType::list) {
      return refuse(ErrorCode::invalid_config, "The setting {} is not a list.", quoted(edit.name));
    }
    const auto items = split_list(layers.text(edit.name));
    value = join(edit.operation == ConfigOperation::append ? united(items, split_list(value))
                                                           : without(items, split_list(value)));
  } else if (edit.operation != ConfigOperation::set) {
    return refuse(ErrorCode::invalid_request, "Unknown operation {}.", edit.operation);
  }
  settings[edit.name] = TRY(check_live_setting(type, edit.name, value));
  return {};
}

Refusable<Properties> edited(Properties settings,
                             const IncrementalAlterConfigsRequest::Resource& resource,
                             const SettingLayers& layers) {
  std::set<std::string_view> names;
  for (const Edit& edit : resource.configs) {
    if (!names.insert(edit.name).second) {
      return refuse(ErrorCode::invalid_request, "The request names {} more than once.",
                    quoted(edit.name));
    }
    TRY(apply_edit(resource.type, edit, layers, settings));
  }
  return settings;
}

struct Manner {
  bool replace_all;
  bool validate_only;
};

Refusable<> alter_topic(Draft& draft, const IncrementalAlterConfigsRequest::Resource& resource,
                        Manner manner) {
  const Topic* found = draft.image().find_topic(resource.name);
  if (found == nullptr) return unknown_topic(resource.name);
  Topic topic = *found;
  topic.settings = TRY(edited(manner.replace_all ? Properties{} : found->settings, resource,
                              draft.image().topic_layers(*found)));
  TRY(check_together(draft.image(), topic));
  if (manner.validate_only || topic.settings == found->settings) return {};
  draft.put(topic.record());
  apply_settings(draft, topic);
  return {};
}

Refusable<> alter_one_broker(Draft& draft, const IncrementalAlterConfigsRequest::Resource& resource,
                             Manner manner) {
  const auto number = parse_integer(resource.name);
  const auto id = static_cast<NodeId>(number.value_or(-1));
  if (number != raw(id) || draft.image().find_broker(id) == nullptr)
    return refuse(ErrorCode::invalid_request, "Broker {} is not registered.",
                  quoted(resource.name));
  const Properties no_file;
  const SettingLayers layers = draft.image().broker_layers(id, no_file);
  const Properties current = layers.broker != nullptr ? *layers.broker : Properties{};
  const Properties settings =
      TRY(edited(manner.replace_all ? Properties{} : current, resource, layers));
  for (const auto& [name, value] : settings) {
    if (const Setting* setting = find_node_setting(name); setting != nullptr && setting->agreed) {
      return refuse(ErrorCode::invalid_config,
                    "{} must be the same on every broker. Change the default for all brokers.",
                    name);
    }
  }
  if (manner.validate_only || settings == current) return {};
  ClusterRecord cluster = draft.image().cluster();
  std::erase_if(cluster.broker_settings, [&](const auto& own) { return own.broker == id; });
  if (!settings.empty()) cluster.broker_settings.push_back({id, to_list(settings)});
  draft.put(cluster);
  return {};
}

Refusable<> alter_brokers(Draft& draft, const IncrementalAlterConfigsRequest::Resource& resource,
                          Manner manner) {
  if (!resource.name.empty()) return alter_one_broker(draft, resource, manner);
  const Properties& current = draft.image().cluster_settings();
  const Properties settings = TRY(edited(manner.replace_all ? Properties{} : current, resource,
                                         draft.image().cluster_layers()));
  if (manner.validate_only || settings == current) return {};
  ClusterRecord cluster = draft.image().cluster();
  cluster.settings = to_list(settings);
  draft.put(cluster);
  apply_settings_to_all_topics(draft);
  return {};
}

std::vector<AlteredResource> alter(
    Draft& draft, const std::vector<IncrementalAlterConfigsRequest::Resource>& resources,
    Manner manner) {
  std::map<std::pair<ResourceType, std::string_view>, int> mentions;
  for (const auto& resource : resources) ++mentions[{resource.type, resource.name}];
  std::vector<AlteredResource> results;
  for (const auto& resource : resources) {
    Refusable<> outcome;
    if (mentions[{resource.type, resource.name}] > 1) {
      outcome =
          refuse(ErrorCode::invalid_request, "The request names this resource more than once.");
    } else if (resource.type == ResourceType::topic) {
      outcome = alter_topic(draft, resource, manner);
    } else if (resource.type == ResourceType::broker) {
      outcome = alter_brokers(draft, resource, manner);
    } else {
      outcome = refuse(ErrorCode::invalid_request, "Resources of type {} have no settings here.",
                       resource.type);
    }
    results.push_back({.type = resource.type, .name = resource.name});
    if (!outcome) set_refusal(results.back(), outcome.error());
  }
  return results;
}

}  // namespace

Refusable<std::string> check_live_setting(ResourceType type, std::string_view name,
                                          std::string_view value) {
  auto normal = TRY(find_live_setting(type, name))->check(value);
  if (!normal) {
    return refuse(ErrorCode::invalid_config, "{} cannot be {}: {}.", name, quoted(value),
                  normal.error().message);
  }
  return std::move(*normal);
}

Refusable<> check_together(const Image& image, const Topic& topic) {
  SettingLayers layers = image.cluster_layers();
  layers.topic = &topic.settings;
  if (layers.number("min.compaction.lag.ms") <= layers.number("max.compaction.lag.ms")) return {};
  return refuse(ErrorCode::invalid_config, "min.compaction.lag.ms is above max.compaction.lag.ms.");
}

AlterConfigsResponse decide(Draft& draft, const AlterConfigsRequest& request) {
  std::vector<IncrementalAlterConfigsRequest::Resource> resources;
  for (const auto& resource : request.resources) {
    resources.push_back({resource.type, resource.name});
    for (const auto& [name, value] : resource.configs)
      resources.back().configs.push_back({name, ConfigOperation::set, value});
  }
  return {.resources = alter(draft, resources,
                             {.replace_all = true, .validate_only = request.validate_only})};
}

IncrementalAlterConfigsResponse decide(Draft& draft,
                                       const IncrementalAlterConfigsRequest& request) {
  return {.resources = alter(draft, request.resources,
                             {.replace_all = false, .validate_only = request.validate_only})};
}

}  // namespace paceline
