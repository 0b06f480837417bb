#pragma once

#include "api/api_context.h"
#include "api/exchange.h"
#include "security/quotas.h"

namespace paceline {

// For the handler's own call.
inline std::optional<Quota> quota_of(const ApiContext& context, const Exchange& exchange,
                                     std::int64_t QuotaRecord::* rate) {
  return quota_for(context.image().access(), exchange.identity().user(), exchange.client_id(),
                   rate);
}

// Longer, and clients would time out and come back on a new connection.
inline constexpr Duration longest_throttle = 25s;

struct Throttle {
  std::int32_t millis = 0;
  bool is_withheld = false;  // Nothing was charged, and no records may be sent.
};

// As in Kafka, the reply goes at once and says how long to wait, and the connection is not served
// for that long. One shard keeps each account, so that a quota holds for the whole broker.
//
// Waiting is not enough against ever more connections. So with `can_withhold`, an account that owes
// more than the longest wait gets nothing.
inline void charge(const ApiContext& context, const Exchange& exchange, const Quota& quota,
                   std::size_t bytes, bool can_withhold, Callback<Throttle> done) {
  const std::size_t keeper = quota.account % context.shards.size();
  Callback<Throttle> mute = [exchange, done = std::move(done)](Throttle throttle) mutable {
    exchange.mute(from_millis(throttle.millis));
    done(throttle);
  };
  context.on_shard(
      keeper, [quota, bytes, can_withhold,
               mute = context.reply_from(keeper, std::move(mute))](Shard& shard) mutable {
        QuotaMeter& meter = shard.quota_meter();
        const Instant now = shard.loop().now();
        const bool is_withheld = can_withhold && meter.charge(quota, 0, now) > longest_throttle;
        const Duration wait = meter.charge(quota, is_withheld ? 0 : bytes, now);
        mute(Throttle{static_cast<std::int32_t>(to_millis(std::min(wait, longest_throttle))),
                      is_withheld});
      });
}

}  // namespace paceline
