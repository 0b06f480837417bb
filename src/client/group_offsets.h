#pragma once

#include <map>
#include <set>

#include "protocol/offset_commit.h"
#include "protocol/offset_fetch.h"

// A group's offsets, to and from the requests that carry them.

namespace paceline {

struct NamedPartition {
  std::string topic;
  std::int32_t index = 0;

  friend auto operator<=>(const NamedPartition&, const NamedPartition&) = default;
};

using NamedPartitions = std::set<NamedPartition>;

// The next offset to read in each partition.
using NamedOffsets = std::map<NamedPartition, Offset>;

// The entry for a topic in a list that is being built in order of name.
template <typename Topic>
Topic& entry_for_topic(std::vector<Topic>& topics, const std::string& name) {
  if (topics.empty() || topics.back().name != name) topics.push_back({.name = name});
  return topics.back();
}

// From outside the group, unless the caller fills in a member and a generation.
OffsetCommitRequest make_offset_commit(const std::string& group, const NamedOffsets& offsets);
ErrorCode first_error_in(const OffsetCommitResponse& response);

// Without partitions, it asks for all that have an offset.
OffsetFetchRequest make_offset_fetch(const std::string& group,
                                     const std::optional<NamedPartitions>& partitions);
ErrorCode first_error_in(const OffsetFetchResponse& response);

// Partitions for which nothing has been committed are left out.
NamedOffsets offsets_in(const OffsetFetchResponse& response);

}  // namespace paceline
