#include "api/cluster_view.h"

#include "base/ranges.h"

namespace paceline {

std::optional<BrokerAddress> address_of(const BrokerRecord& broker, std::string_view listener) {
  const auto endpoint = endpoint_of(broker, listener);
  if (!endpoint) return std::nullopt;
  return BrokerAddress{broker.description.id, endpoint->host, endpoint->port,
                       broker.description.rack};
}

std::optional<NodeId> controller_for_clients(const Image& image) {
  std::optional<NodeId> chosen = image.cluster().controller;
  if (chosen && !image.is_active(*chosen)) chosen.reset();
  image.for_each_broker([&](const BrokerRecord& broker) {
    if (!chosen && broker.state == BrokerState::active) chosen = broker.description.id;
  });
  return chosen;
}

std::vector<BrokerAddress> brokers_for_clients(const Image& image, std::string_view listener) {
  std::vector<BrokerAddress> online;
  std::vector<BrokerAddress> fenced;
  image.for_each_broker([&](const BrokerRecord& broker) {
    if (const auto address = address_of(broker, listener))
      (broker.state == BrokerState::fenced ? fenced : online).push_back(*address);
  });
  return online.empty() ? fenced : online;
}

std::vector<NodeId> offline_replicas(const Image& image, const PartitionRecord& record) {
  std::vector<NodeId> offline;
  // Those in the ISR are known to be active, which saves most of the look-ups.
  std::ranges::copy_if(record.replicas, std::back_inserter(offline), [&](NodeId id) {
    return !contains(record.isr, id) && (!image.is_online(id) || contains(record.offline, id));
  });
  return offline;
}

LeaderHint hint_leader(const Image& image, PartitionId partition, std::string_view listener,
                       std::vector<BrokerAddress>& addresses) {
  const PartitionRecord* record = image.find_partition(partition);
  if (record == nullptr || !record->leader) return {};
  const auto address = address_of(*image.find_broker(*record->leader), listener);
  if (!address) return {};
  if (!contains(addresses, *address)) addresses.push_back(*address);
  return {record->leader, record->leader_epoch};
}

std::optional<NodeId> nearer_replica(const Image& image, PartitionId partition,
                                     const std::string& rack) {
  const PartitionRecord& record = *image.find_partition(partition);
  const auto is_near = [&](NodeId id) { return image.find_broker(id)->description.rack == rack; };
  if (rack.empty() || !record.leader || is_near(*record.leader)) return std::nullopt;
  for (const NodeId id : without(record.isr, record.damaged)) {
    if (is_near(id) && image.find_broker(id)->health != BrokerHealth::stalled) return id;
  }
  return std::nullopt;
}

}  // namespace paceline
