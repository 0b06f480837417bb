#include "config/setting_layers.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {

std::vector<SettingValue> SettingLayers::values(const Setting& setting) const {
  std::vector<SettingValue> found;
  const auto look_in = [&](const Properties* layer, std::string_view name, ConfigSource source) {
    if (const std::string* value = layer != nullptr ? find_in(*layer, name) : nullptr) {
      found.push_back({name, *value, source});
    }
  };
  look_in(topic, setting.topic_name, ConfigSource::topic);
  look_in(broker, setting.name, ConfigSource::broker);
  look_in(cluster, setting.name, ConfigSource::cluster);
  look_in(setting.agreed && agreed != nullptr ? agreed : file, setting.name, ConfigSource::file);

  // With a minimum of one, a write acknowledged by three replicas could come to rest on one.
  const bool can_afford_two = setting.name == "min.insync.replicas" && replication_factor >= 3;
  found.push_back({setting.name.empty() ? setting.topic_name : setting.name,
                   can_afford_two ? "2" : setting.default_value, ConfigSource::built_in});
  return found;
}

SettingValue SettingLayers::lookup(std::string_view name) const {
  const Setting* setting = find_topic_setting(name);
  if (setting == nullptr) setting = find_node_setting(name);
  INVARIANT(setting != nullptr, "{} is not in the table of settings", name);
  return values(*setting).front();
}

std::int64_t SettingLayers::number(std::string_view name) const {
  const auto parsed = parse_integer(text(name));
  INVARIANT(parsed, "{} is not a number", name);
  return *parsed;
}

}  // namespace paceline
