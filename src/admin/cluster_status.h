#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "inspection/inspect_broker.h"
#include "metadata/image.h"
#include "protocol/describe_quorum.h"

namespace paceline {

using QuorumStatus = DescribeQuorumResponse::Topic::Partition;
using TransactionStart = std::pair<PartitionId, Offset>;

// The metadata, and what the brokers said of themselves at about the same moment.
struct ClusterStatus {
  Image image;
  Timestamp time{};
  std::string listener;  // By which the brokers are reached. Empty means as they reach each other.
  std::map<NodeId, InspectBrokerResponse> answers;  // Each has its replicas in order of id.
  std::optional<QuorumStatus> quorum;
  std::set<TransactionStart> hung;  // No coordinator will ever end these.
  bool is_outdated = false;         // A broker has newer metadata, which could not be fetched.

  bool is_stale() const { return answers.empty(); }
  bool has_controller() const;
  std::optional<Endpoint> address_of(NodeId broker) const;

  // Null if the broker did not answer, or was not asked about the partition.
  const ReplicaStatus* replica(PartitionId partition, NodeId broker) const;
  const ReplicaStatus* leader(PartitionId partition) const;

  // Of the largest replica that answered.
  std::optional<std::int64_t> size_of(const PartitionRecord& record) const;
};

// For whatever decides something by the metadata.
Result<> check_current(const ClusterStatus& status);

// Empty if nobody answered for it.
template <typename Answer, typename Field>
std::optional<Field> field_of(const Answer* answer, Field Answer::* field) {
  return answer != nullptr ? std::optional{answer->*field} : std::nullopt;
}

// Whether the voter has kept up with the active controller in the last seconds.
bool is_caught_up(const QuorumStatus& quorum, const QuorumMember& voter);

Result<const Topic*> existing_topic(const Image& image, std::string_view name);
Result<const PartitionRecord*> existing_partition(const Image& image, std::string_view topic,
                                                  std::int32_t index);

// In order of topic name and index. Without a topic, those of all.
std::vector<const PartitionRecord*> partitions_by_name(const Image& image,
                                                       const Topic* only = nullptr);

}  // namespace paceline
