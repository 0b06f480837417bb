#include "config/topic_settings.h"

#include <charconv>

namespace paceline {

TopicSettings TopicSettings::from(const SettingLayers& layers) {
  const std::size_t test_segment_size = layers.size("internal.segment.bytes");
  TopicSettings settings{
      .batch_rules = {.max_size = layers.size("max.message.bytes"),
                      .segment_size =
                          test_segment_size > 0 ? test_segment_size : layers.size("segment.bytes"),
                      .codec = parse_codec(layers.text("compression.type")),
                      .log_append_time = layers.text("message.timestamp.type") == "LogAppendTime",
                      .max_millis_before = layers.number("message.timestamp.before.max.ms"),
                      .max_millis_after = layers.number("message.timestamp.after.max.ms")},
      .segment_millis = layers.number("segment.ms"),
      .index_interval = layers.size("index.interval.bytes"),
      .flush_records = layers.number("flush.messages"),
  };
  if (layers.text("cleanup.policy").contains("delete")) {
    if (const auto millis = layers.number("retention.ms"); millis >= 0)
      settings.retention_millis = millis;
    if (const auto bytes = layers.number("retention.bytes"); bytes >= 0)
      settings.retention_bytes = bytes;
  }
  if (layers.text("cleanup.policy").contains("compact")) {
    CompactionSettings& compaction = settings.compaction.emplace();
    const std::string_view ratio = layers.text("min.cleanable.dirty.ratio");
    std::from_chars(ratio.begin(), ratio.end(), compaction.least_dirty_ratio);
    compaction.least_lag_millis = layers.number("min.compaction.lag.ms");
    compaction.most_lag_millis = layers.number("max.compaction.lag.ms");
    compaction.tombstone_millis = layers.number("delete.retention.ms");
    settings.segment_millis = std::min(settings.segment_millis, compaction.most_lag_millis);
    settings.batch_rules.needs_keys = true;
  }
  if (layers.number("flush.ms") != INT64_MAX) settings.flush_interval = layers.millis("flush.ms");
  return settings;
}

}  // namespace paceline
