#include "node/shard_watch.h"

#include "base/ranges.h"

namespace paceline {

ShardWatch::ShardWatch(Loop& control, Logger& logger, const NodeSettings& settings,
                       const std::vector<Shard*>& shards, std::function<void(BrokerVitals)> publish)
    : control_(control),
      logger_(logger),
      timeout_(settings.handover_timeout()),
      interval_(pulse_interval(settings)),
      publish_(std::move(publish)),
      pulse_(control, [this] { pulse(); }) {
  for (Shard* shard : shards) shards_.push_back({shard});
  pulse_.arm({});
}

void ShardWatch::pulse() {
  pulse_.arm(interval_);
  for (Watched& watched : shards_) {
    if (std::exchange(watched.is_asked, true)) {
      ++watched.missed;
      publish();
      continue;
    }
    watched.shard->loop().post([this, &watched, &shard = *watched.shard] {
      control_.post([this, &watched, vitals = shard.pulse()]() mutable {
        watched = {.shard = watched.shard, .vitals = std::move(vitals)};
        publish();
      });
    });
  }
}

void ShardWatch::publish() {
  BrokerVitals all;
  for (const Watched& watched : shards_) {
    all.stalled_for =
        std::max({all.stalled_for, watched.missed * interval_, watched.vitals.disk_stalled_for});
    if (watched.missed == 0)
      all.unreachable_leaders = united(all.unreachable_leaders, watched.vitals.unreachable_leaders);
  }
  const bool is_stalled = all.stalled_for >= timeout_;
  if (std::exchange(was_stalled_, is_stalled) != is_stalled) {
    is_stalled
        ? logger_.warn("the disk or a shard has stalled for {} ms", to_millis(all.stalled_for))
        : logger_.info("the stall is over");
  }
  if (!is_stalled) all.stalled_for = {};
  publish_(std::move(all));
}

}  // namespace paceline
