#include <set>

#include "api/handlers.h"
#include "base/ranges.h"
#include "base/text.h"
#include "protocol/describe_configs.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

using Wanted = DescribeConfigsRequest::Resource;
using ResourceResult = DescribeConfigsResponse::Resource;

Refusable<SettingLayers> layers_of(const ApiContext& context, const Wanted& wanted) {
  SettingLayers defaults = context.shard().live_settings();
  if (wanted.type == ResourceType::topic) {
    TRY(check_topic_name(wanted.name));
    if (const Topic* topic = context.image().find_topic(wanted.name))
      return context.image().topic_layers(*topic, defaults);
    return unknown_topic(wanted.name);
  }
  if (wanted.type != ResourceType::broker) {
    return refuse(ErrorCode::invalid_request, "Resources of type {} have no settings here.",
                  wanted.type);
  }
  if (!wanted.name.empty() && wanted.name != fmt::format("{}", context.settings.id)) {
    return refuse(ErrorCode::invalid_request, "This is broker {}, which cannot describe broker {}.",
                  context.settings.id, quoted(wanted.name));
  }
  if (wanted.name.empty()) defaults.broker = nullptr;
  return defaults;
}

void describe(const DescribeConfigsRequest& request, const Wanted& wanted,
              const SettingLayers& layers, ResourceResult& result) {
  const bool of_topic = wanted.type == ResourceType::topic;
  for (const Setting& setting : all_settings()) {
    const std::string_view name = of_topic ? setting.topic_name : setting.name;
    if (name.empty() || (wanted.keys && !wanted.keys->empty() && !contains(*wanted.keys, name)))
      continue;
    const std::vector<SettingValue> values = layers.values(setting);
    const SettingValue& value = values.front();
    if (setting.is_hidden() && value.source == ConfigSource::built_in) continue;
    if (!of_topic && wanted.name.empty() && value.source != ConfigSource::cluster) continue;

    ResourceResult::Config config{.name = std::string{name},
                                  .value = std::string{value.value},
                                  .read_only = !setting.is_live(),
                                  .source = value.source,
                                  .type = raw(setting.type)};
    if (setting.type == SettingType::password) {
      config.sensitive = true;
      config.value.reset();
    }
    if (request.include_documentation) config.documentation = setting.meaning;
    if (request.include_synonyms) {
      for (const SettingValue& synonym : values)
        config.synonyms.push_back(
            {std::string{synonym.name},
             config.sensitive ? std::nullopt : std::optional<std::string>{synonym.value},
             synonym.source});
    }
    result.configs.push_back(std::move(config));
  }
}

}  // namespace

void handle(ApiContext& context, const DescribeConfigsRequest& request, const Exchange& exchange) {
  DescribeConfigsResponse response;
  // Each resource once, or a small request could ask for a huge reply.
  std::set<std::pair<ResourceType, std::string_view>> seen;
  for (const auto& wanted : request.resources) {
    if (!seen.emplace(wanted.type, wanted.name).second) continue;
    auto& result =
        response.resources.emplace_back(ResourceResult{.type = wanted.type, .name = wanted.name});
    if (const auto layers = layers_of(context, wanted)) {
      describe(request, wanted, *layers, result);
    } else {
      set_refusal(result, layers.error());
    }
  }
  exchange.reply(response);
}

}  // namespace paceline
