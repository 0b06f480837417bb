#include "cli/log_offsets.h"

#include "protocol/list_offsets.h"

namespace paceline {

Result<PartitionLeaders> fetch_leaders(BlockingClient& client,
                                       const std::set<std::string>& topics) {
  MetadataRequest request{.allow_auto_creation = false};
  request.topics.emplace();
  for (const std::string& topic : topics) request.topics->push_back({.name = topic});
  const MetadataResponse metadata = TRY(client.fetch_metadata(std::move(request)));
  PartitionLeaders leaders;
  for (const auto& topic : metadata.topics) {
    for (const auto& partition : topic.partitions) {
      if (topic.name) leaders[{*topic.name, partition.index}] = partition.leader;
    }
  }
  return leaders;
}

Result<NamedOffsets> fetch_log_offsets(GroupAdmin& admin, const NamedPartitions& partitions,
                                       std::int64_t timestamp) {
  std::set<std::string> topics;
  for (const NamedPartition& partition : partitions) topics.insert(partition.topic);
  return admin.persist([&](Duration left) -> Result<NamedOffsets> {
    const Duration timeout = std::min(left, GroupAdmin::longest_attempt);
    const PartitionLeaders leaders = TRY(fetch_leaders(admin.client(), topics));
    std::map<NodeId, ListOffsetsRequest> requests;
    for (const auto& [partition, leader] : leaders) {
      if (!leader || !partitions.contains(partition)) continue;
      entry_for_topic(requests[*leader].topics, partition.topic)
          .partitions.push_back({.index = partition.index, .timestamp = timestamp});
    }
    NamedOffsets offsets;
    for (auto& [leader, request] : requests) {
      request.timeout_ms = static_cast<std::int32_t>(to_millis(timeout));
      const auto response = TRY(admin.client().ask_broker(leader, request, timeout));
      for (const auto& topic : response.topics) {
        for (const auto& partition : topic.partitions) {
          if (partition.error != ErrorCode::none) {
            return failure("cannot list the offsets of partition {} of topic {}: {}",
                           partition.index, quoted(topic.name), name_of(partition.error));
          }
          if (partition.offset) offsets[{topic.name, partition.index}] = *partition.offset;
        }
      }
    }
    return offsets;
  });
}

}  // namespace paceline
