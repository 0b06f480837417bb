#pragma once

#include <array>

#include "config/setting_layers.h"
#include "protocol/internal_topics.h"

namespace paceline {

// The settings from which an internal topic is made.
struct InternalTopicPlan {
  std::string_view name;
  std::string_view partitions;
  std::string_view replication_factor;
  std::string_view segment_bytes;

  Properties topic_settings(const SettingLayers& cluster) const {
    Properties settings{{"cleanup.policy", "compact"},
                        {"compression.type", "producer"},
                        {"segment.bytes", std::string{cluster.text(segment_bytes)}}};
    if (name == transactions_topic) {
      settings["min.insync.replicas"] = cluster.text("transaction.state.log.min.isr");
      settings["unclean.leader.election.enable"] = "false";
    }
    return settings;
  }
};

inline constexpr std::array internal_topic_plans{
    InternalTopicPlan{offsets_topic, "offsets.topic.num.partitions",
                      "offsets.topic.replication.factor", "offsets.topic.segment.bytes"},
    InternalTopicPlan{transactions_topic, "transaction.state.log.num.partitions",
                      "transaction.state.log.replication.factor",
                      "transaction.state.log.segment.bytes"}};

// Null for any other topic.
inline const InternalTopicPlan* plan_of_internal_topic(std::string_view name) {
  const auto* plan = std::ranges::find(internal_topic_plans, name, &InternalTopicPlan::name);
  return plan != internal_topic_plans.end() ? plan : nullptr;
}

}  // namespace paceline
