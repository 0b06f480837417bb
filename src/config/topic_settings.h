#pragma once

#include "config/setting_layers.h"
#include "protocol/batch_validation.h"

namespace paceline {

// What a replica needs of its topic's settings. The min ISR is absent on purpose: only the
// partition's record may decide that.
struct TopicSettings {
  BatchRules batch_rules;
  std::int64_t segment_millis = 0;
  std::size_t index_interval = 0;
  std::optional<std::int64_t> retention_millis;
  std::optional<std::uint64_t> retention_bytes;
  std::int64_t flush_records = INT64_MAX;
  std::optional<Duration> flush_interval;

  static TopicSettings from(const SettingLayers& layers);
};

}  // namespace paceline
