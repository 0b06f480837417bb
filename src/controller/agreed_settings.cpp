#include "controller/agreed_settings.h"

#include "base/ranges.h"
#include "base/text.h"
#include "controller/partition_change.h"

namespace paceline {
namespace {

// More replicas and more flushing are safer, and so is "false" for the only flag, which allows
// unclean elections.
bool is_safer(const Setting& setting, std::string_view value, std::string_view than) {
  if (setting.type == SettingType::boolean) return value == "false" && than == "true";
  if (setting.topic_name == "flush.messages" || setting.name == "max.partitions")
    return parse_integer(value) < parse_integer(than);
  return parse_integer(value) > parse_integer(than);
}

std::optional<std::string> settle(Draft& draft, const Setting& setting) {
  std::optional<std::string> chosen;
  std::map<std::string, std::vector<NodeId>> brokers_by_value;
  draft.image().for_each_broker([&](const BrokerRecord& broker) {
    const Properties file = to_properties(broker.description.settings);
    const std::string* value = find_in(file, setting.name);
    brokers_by_value[value != nullptr ? *value : "unset"].push_back(broker.description.id);
    if (value != nullptr && (!chosen || is_safer(setting, *value, *chosen))) chosen = *value;
  });
  // A file that is silent speaks for the default, which for the min ISR is highest with three
  // replicas.
  const std::string_view by_default = SettingLayers{.replication_factor = 3}.text(setting.name);
  if (chosen && brokers_by_value.contains("unset") && is_safer(setting, by_default, *chosen))
    chosen.reset();
  if (brokers_by_value.size() > 1) {
    std::vector<std::string> camps;
    camps.reserve(brokers_by_value.size());
    for (const auto& [value, ids] : brokers_by_value)
      camps.push_back(fmt::format("{} on [{}]", value, join(ids)));
    draft.warn(fmt::format("brokers disagree on {}: {}; using {}", setting.name, join(camps, ", "),
                           chosen.value_or("the default")));
  }
  return chosen;
}

}  // namespace

void settle_agreed_settings(Draft& draft, const Properties& controller_file) {
  ClusterRecord cluster = draft.image().cluster();
  Properties agreed;
  for (const Setting& setting : all_settings()) {
    if (!setting.agreed) continue;
    if (const auto value = settle(draft, setting)) {
      agreed.emplace(setting.name, *value);
    } else if (const std::string* own = find_in(controller_file, setting.name)) {
      agreed.emplace(setting.name, *own);
    }
  }
  if (to_list(agreed) == cluster.agreed_settings) return;
  cluster.agreed_settings = to_list(agreed);
  draft.put(cluster);
  apply_settings_to_all_topics(draft);
}

void apply_settings(Draft& draft, const Topic& topic) {
  for (std::int32_t index = 0; index < topic.partition_count; ++index) {
    const PartitionRecord& record = draft.image().partition(topic, index);
    PartitionChange change(draft, record, ChangeCause::min_isr_changed);
    change.set_min_isr(effective_min_isr(draft.image(), topic, replication_factor_of(record)));
    change.elect_if_leaderless();
    change.commit();
  }
}

void apply_settings_to_all_topics(Draft& draft) {
  draft.image().for_each_topic([&](const Topic& topic) { apply_settings(draft, topic); });
}

}  // namespace paceline
