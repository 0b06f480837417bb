#pragma once

#include "base/text.h"
#include "config/setting_layers.h"

namespace paceline {

struct GroupSettings {
  explicit GroupSettings(const SettingLayers& layers)
      : shortest_session(layers.millis("group.min.session.timeout.ms")),
        longest_session(layers.millis("group.max.session.timeout.ms")),
        first_rebalance_delay(layers.millis("group.initial.rebalance.delay.ms")),
        most_classic_members(layers.size("group.max.size")),
        consumer_session(layers.millis("group.consumer.session.timeout.ms")),
        consumer_heartbeat(layers.millis("group.consumer.heartbeat.interval.ms")),
        most_consumer_members(layers.size("group.consumer.max.size")),
        assignors(split_list(layers.text("group.consumer.assignors"))),
        most_metadata_bytes(layers.size("offset.metadata.max.bytes")),
        retention_millis(layers.number("offsets.retention.minutes") * 60'000),
        retention_check_interval(layers.millis("offsets.retention.check.interval.ms")),
        commit_timeout(layers.millis("offsets.commit.timeout.ms")) {}

  Duration shortest_session;
  Duration longest_session;
  Duration first_rebalance_delay;
  std::size_t most_classic_members;
  Duration consumer_session;
  Duration consumer_heartbeat;
  std::size_t most_consumer_members;
  std::vector<std::string> assignors;  // The first is the default.
  std::size_t most_metadata_bytes;
  std::int64_t retention_millis;
  Duration retention_check_interval;
  Duration commit_timeout;
};

}  // namespace paceline
