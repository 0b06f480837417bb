#pragma once

#include "admin/cluster_status.h"
#include "admin/json.h"

namespace paceline {

// A replica by its own word, or else by what its leader last heard.
struct ReplicaView {
  const ReplicaStatus* own = nullptr;
  std::optional<Offset> end;
  std::optional<std::int64_t> lag_records;
  std::optional<std::int64_t> lag_ms;
};

ReplicaView view_of(const ClusterStatus& status, const PartitionRecord& record, NodeId broker);

// With its history.
Json partition_report(const ClusterStatus& status, const PartitionRecord& record);

}  // namespace paceline
