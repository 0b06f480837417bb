#include "sim/check/excuses.h"

#include "base/ranges.h"

namespace paceline::sim {

bool Excuses::allow_loss(std::int32_t partition, Instant written_at) const {
  if (unclean_election) return true;
  const auto struck_since = [&](const std::map<NodeId, Instant>& times, NodeId node) {
    const Instant* time = find_in(times, node);
    return time != nullptr && *time >= written_at;
  };
  const std::vector<NodeId>& holders = replicas.at(static_cast<std::size_t>(partition));
  const auto losers = std::ranges::count_if(holders, [&](NodeId node) {
    return struck_since(last_wipe, node) ||
           (!flushes_every_write && struck_since(last_cache_loss, node));
  });
  return static_cast<std::size_t>(losers) >= std::min(min_isr, holders.size());
}

}  // namespace paceline::sim
