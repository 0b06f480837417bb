#include "admin/cluster_status.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {

bool ClusterStatus::has_controller() const {
  return std::ranges::any_of(answers,
                             [](const auto& entry) { return entry.second.has_controller; });
}

std::optional<Endpoint> ClusterStatus::address_of(NodeId broker) const {
  const BrokerRecord* record = image.find_broker(broker);
  if (record == nullptr) return std::nullopt;
  return listener.empty() ? peer_endpoint_of(*record) : endpoint_of(*record, listener);
}

const ReplicaStatus* ClusterStatus::replica(PartitionId partition, NodeId broker) const {
  const InspectBrokerResponse* answer = find_in(answers, broker);
  if (answer == nullptr) return nullptr;
  const auto found =
      std::ranges::lower_bound(answer->replicas, partition, {}, &ReplicaStatus::partition);
  return found != answer->replicas.end() && found->partition == partition ? &*found : nullptr;
}

const ReplicaStatus* ClusterStatus::leader(PartitionId partition) const {
  const PartitionRecord* record = image.find_partition(partition);
  return record != nullptr && record->leader ? replica(partition, *record->leader) : nullptr;
}

std::optional<std::int64_t> ClusterStatus::size_of(const PartitionRecord& record) const {
  std::optional<std::int64_t> size;
  for (const NodeId id : record.replicas) {
    if (const ReplicaStatus* log = replica(record.id, id))
      size = std::max(size.value_or(0), log->bytes);
  }
  return size;
}

Result<> check_current(const ClusterStatus& status) {
  if (!status.is_outdated) return {};
  return failure(
      "the cluster's metadata has changed, and the newest could not be fetched; try again");
}

bool is_caught_up(const QuorumStatus& quorum, const QuorumMember& voter) {
  constexpr std::int64_t patience_ms = 3000;
  if (voter.id == quorum.leader) return true;
  // Both times are by the active controller's clock.
  const auto active = std::ranges::find(quorum.voters, quorum.leader, &QuorumMember::id);
  return voter.last_caught_up && active != quorum.voters.end() && active->last_caught_up &&
         !older_than(*voter.last_caught_up, *active->last_caught_up, patience_ms);
}

Result<const Topic*> existing_topic(const Image& image, std::string_view name) {
  const Topic* topic = image.find_topic(name);
  if (topic == nullptr) return failure("topic {} does not exist", quoted(name));
  return topic;
}

Result<const PartitionRecord*> existing_partition(const Image& image, std::string_view topic,
                                                  std::int32_t index) {
  const Topic* found = TRY(existing_topic(image, topic));
  if (index < 0 || index >= found->partition_count)
    return failure("topic {} has no partition {}; its last is {}", quoted(topic), index,
                   found->partition_count - 1);
  return &image.partition(*found, index);
}

std::vector<const PartitionRecord*> partitions_by_name(const Image& image, const Topic* only) {
  std::vector<const PartitionRecord*> records;
  const auto add = [&](const Topic& topic) {
    for (std::int32_t index = 0; index < topic.partition_count; ++index)
      records.push_back(&image.partition(topic, index));
  };
  only != nullptr ? add(*only) : image.for_each_topic(add);
  return records;
}

}  // namespace paceline
