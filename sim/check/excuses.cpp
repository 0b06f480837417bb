#include "sim/check/excuses.h"

#include "base/ranges.h"

namespace paceline::sim {

bool Excuses::allow_loss(std::int32_t partition, Instant written_at) const {
  if (unclean_election) return true;
  if (flushes_every_write) return false;
  const std::vector<NodeId>& holders = replicas.at(static_cast<std::size_t>(partition));
  const auto cut_since = std::ranges::count_if(holders, [&](NodeId node) {
    const Instant* cut = find_in(last_power_cut, node);
    return cut != nullptr && *cut >= written_at;
  });
  return static_cast<std::size_t>(cut_since) >= std::min(min_isr, holders.size());
}

}  // namespace paceline::sim
