#include "protocol/create_topics.h"
#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {
namespace {

// From the request, not the image, since a topic that was only validated is not there.
void add_settings(const ApiContext& context, const CreateTopicsRequest& request,
                  CreateTopicsResponse& response) {
  std::map<std::string_view, Properties> own_settings;
  for (const auto& wanted : request.topics) {
    for (const auto& [name, value] : wanted.configs) {
      const Setting* setting = find_topic_setting(name);
      if (setting != nullptr && value)
        own_settings[wanted.name][name] = setting->check(*value).value_or("");
    }
  }
  for (auto& result : response.topics) {
    if (result.error != ErrorCode::none) continue;
    SettingLayers layers = context.shard().live_settings();
    layers.topic = &own_settings[result.name];
    layers.replication_factor = static_cast<std::size_t>(result.replication_factor);
    auto& configs = result.configs.emplace();
    for (const Setting& setting : all_settings()) {
      if (setting.topic_name.empty()) continue;
      const SettingValue value = layers.values(setting).front();
      if (setting.is_hidden() && value.source == ConfigSource::built_in) continue;
      configs.push_back({.name = std::string{setting.topic_name},
                         .value = std::string{value.value},
                         .source = raw(value.source)});
    }
  }
}

}  // namespace

void handle(ApiContext& context, const CreateTopicsRequest& request, const Exchange& exchange) {
  context.controller.call(
      context.loop(), request, call_timeout(request.timeout_ms),
      [&context, request, exchange](std::optional<CreateTopicsResponse> response) {
        if (!response) return exchange.reply(timed_out<CreateTopicsResponse>(request));
        add_settings(context, request, *response);
        exchange.reply(*response);
      });
}

}  // namespace paceline
