#include "admin/tolerance.h"

#include <numeric>

#include "admin/cluster_status.h"
#include "base/ranges.h"

namespace paceline {
namespace {

// Each list has the sizes of the groups that fail together, largest first.
void lower_to(Tolerance& tolerance, const std::vector<std::int64_t>& replicas,
              const std::vector<std::int64_t>& in_sync, std::int64_t min_isr) {
  const auto failures_within = [](const std::vector<std::int64_t>& groups, std::int64_t spare) {
    std::int64_t failures = 0;
    for (const std::int64_t size : groups) {
      spare -= size;
      if (spare < 0) break;
      ++failures;
    }
    return failures;
  };
  // A record may be acknowledged when any min ISR of the replicas hold it.
  tolerance.without_loss = std::min(tolerance.without_loss, failures_within(replicas, min_isr - 1));
  const std::int64_t spare = std::reduce(in_sync.begin(), in_sync.end()) - min_isr;
  tolerance.without_stopping_writes =
      std::min(tolerance.without_stopping_writes, failures_within(in_sync, spare));
}

}  // namespace

std::optional<std::vector<std::int64_t>> rack_sizes(const Image& image,
                                                    const std::vector<NodeId>& brokers) {
  std::map<std::string_view, std::int64_t> racks;
  for (const NodeId id : brokers) {
    const BrokerRecord* broker = image.find_broker(id);
    if (broker == nullptr || !broker->description.rack) return std::nullopt;
    ++racks[*broker->description.rack];
  }
  std::vector<std::int64_t> sizes;
  sizes.reserve(racks.size());
  for (const auto& [rack, size] : racks) sizes.push_back(size);
  std::ranges::sort(sizes, std::greater{});
  return sizes;
}

TopicTolerance tolerance_of(const Image& image, const Topic& topic) {
  TopicTolerance tolerance{.topic = &topic, .racks = Tolerance{}};
  const auto singly = [](const std::vector<NodeId>& brokers) {
    return std::vector<std::int64_t>(brokers.size(), 1);
  };
  for (const PartitionRecord* record : partitions_by_name(image, &topic)) {
    tolerance.replication_factor =
        std::min(tolerance.replication_factor, replication_factor_of(*record));
    tolerance.min_isr = std::min(tolerance.min_isr, record->min_isr);
    lower_to(tolerance.brokers, singly(record->replicas), singly(record->isr), record->min_isr);
    const auto racks = rack_sizes(image, record->replicas);
    if (!racks) tolerance.racks.reset();
    if (tolerance.racks)
      lower_to(*tolerance.racks, *racks, *rack_sizes(image, record->isr), record->min_isr);
  }
  return tolerance;
}

}  // namespace paceline
