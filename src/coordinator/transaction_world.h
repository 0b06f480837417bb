#pragma once

#include "config/setting_layers.h"
#include "metadata/image.h"

namespace paceline {

// What is the same for all the transactional ids of a shard. Whoever owns it keeps it up to date.
struct TransactionWorld {
  TransactionWorld(const Image& metadata, const SettingLayers& settings)
      : image(metadata),
        longest_timeout_ms(settings.number("transaction.max.timeout.ms")),
        id_lifetime_millis(settings.number("transactional.id.expiration.ms")),
        expiry_interval(
            settings.millis("transaction.remove.expired.transaction.cleanup.interval.ms")),
        most_bytes(settings.size("transaction.state.max.bytes.per.shard")) {}

  const Image& image;
  std::int64_t longest_timeout_ms;
  std::int64_t id_lifetime_millis;
  Duration expiry_interval;
  std::size_t most_bytes;

  std::size_t bytes_used = 0;
  Instant now;
  Timestamp wall_time{};

  // Since the process started. Those that timed out count as aborted too.
  std::int64_t committed = 0;
  std::int64_t aborted = 0;
  std::int64_t timed_out = 0;
};

}  // namespace paceline
