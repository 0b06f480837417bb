#pragma once

#include "config/setting_layers.h"
#include "protocol/batch_validation.h"

namespace paceline {

struct CompactionSettings {
  double least_dirty_ratio = 0;
  std::int64_t least_lag_millis = 0;
  std::int64_t most_lag_millis = INT64_MAX;
  std::int64_t tombstone_millis = 0;
};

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
  std::optional<CompactionSettings> compaction;

  static TopicSettings from(const SettingLayers& layers);
};

}  // namespace paceline
