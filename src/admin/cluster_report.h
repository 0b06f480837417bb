#pragma once

#include "admin/cluster_status.h"
#include "admin/json.h"

namespace paceline {

struct DirectorySpace {
  std::int64_t free = 0;
  std::int64_t capacity = 0;
};

// That of the fullest directory, since directories may share a disk and sums would mislead.
std::optional<DirectorySpace> tightest_space(const InspectBrokerResponse& broker);
std::int64_t stored_bytes(const InspectBrokerResponse& broker);

Json cluster_report(const ClusterStatus& status);

}  // namespace paceline
