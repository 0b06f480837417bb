#include "admin/tolerance.h"

#include "admin/cluster_status.h"
#include "base/ranges.h"

namespace paceline {
namespace {

// `groups` has the sizes of the groups that fail together, largest first.
std::int64_t failures_within(const std::vector<std::int64_t>& groups, std::int64_t spare) {
  std::int64_t failures = 0;
  for (const std::int64_t size : groups) {
    spare -= size;
    if (spare < 0) break;
    ++failures;
  }
  return failures;
}

// Those that are up, and sure to hold every committed record.
std::vector<NodeId> whole_copies(const Image& image, const PartitionRecord& record) {
  std::vector<NodeId> holders = united(record.isr, record.elr);
  std::erase_if(holders, [&](NodeId id) {
    return !image.is_online(id) || contains(record.damaged, id) || contains(record.offline, id);
  });
  return holders;
}

void lower_to(Tolerance& tolerance, const Image& image, const PartitionRecord& record,
              const auto& groups_of) {
  const std::vector<NodeId> holders = whole_copies(image, record);
  // The next record may be acknowledged when any min ISR of the replicas hold it, and earlier ones
  // may have lost copies already.
  tolerance.without_loss = std::min(
      {tolerance.without_loss, failures_within(groups_of(record.replicas), record.min_isr - 1),
       failures_within(groups_of(holders), std::ssize(holders) - 1)});
  tolerance.without_stopping_writes =
      std::min(tolerance.without_stopping_writes,
               failures_within(groups_of(record.isr), std::ssize(record.isr) - record.min_isr));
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
  const auto by_rack = [&](const std::vector<NodeId>& brokers) {
    return rack_sizes(image, brokers).value_or(std::vector<std::int64_t>{});
  };
  for (const PartitionRecord* record : partitions_by_name(image, &topic)) {
    tolerance.replication_factor =
        std::min(tolerance.replication_factor, replication_factor_of(*record));
    tolerance.min_isr = std::min(tolerance.min_isr, record->min_isr);
    lower_to(tolerance.brokers, image, *record, singly);
    if (!rack_sizes(image, record->replicas)) tolerance.racks.reset();
    if (tolerance.racks) lower_to(*tolerance.racks, image, *record, by_rack);
  }
  return tolerance;
}

}  // namespace paceline
