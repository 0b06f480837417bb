#include "client/group_offsets.h"

namespace paceline {

OffsetCommitRequest make_offset_commit(const std::string& group, const NamedOffsets& offsets) {
  OffsetCommitRequest request{.group = group};
  for (const auto& [partition, offset] : offsets) {
    entry_for_topic(request.topics, partition.topic)
        .partitions.push_back({.index = partition.index, .offset = offset, .metadata = ""});
  }
  return request;
}

ErrorCode first_error_in(const OffsetCommitResponse& response) {
  for (const auto& topic : response.topics) {
    for (const auto& partition : topic.partitions) {
      if (partition.error != ErrorCode::none) return partition.error;
    }
  }
  return ErrorCode::none;
}

OffsetFetchRequest make_offset_fetch(const std::string& group,
                                     const std::optional<NamedPartitions>& partitions) {
  OffsetFetchRequest request{.groups = {{.id = group}}};
  if (!partitions) return request;
  auto& topics = request.groups.front().topics.emplace();
  for (const auto& [topic, index] : *partitions) {
    entry_for_topic(topics, topic).partitions.push_back(index);
  }
  return request;
}

ErrorCode first_error_in(const OffsetFetchResponse& response) {
  if (response.groups.empty()) return ErrorCode::unsupported_version;  // Before version 8.
  if (response.groups.front().error != ErrorCode::none) return response.groups.front().error;
  for (const auto& topic : response.groups.front().topics) {
    for (const auto& partition : topic.partitions) {
      if (partition.error != ErrorCode::none) return partition.error;
    }
  }
  return ErrorCode::none;
}

NamedOffsets offsets_in(const OffsetFetchResponse& response) {
  NamedOffsets offsets;
  for (const auto& group : response.groups) {
    for (const auto& topic : group.topics) {
      for (const auto& partition : topic.partitions) {
        if (raw(partition.offset) >= 0) offsets[{topic.name, partition.index}] = partition.offset;
      }
    }
  }
  return offsets;
}

}  // namespace paceline
