#pragma once

#include "admin/cluster_status.h"
#include "admin/page.h"

namespace paceline {

// In records. Empty if the partition's leader did not answer.
std::optional<std::int64_t> lag_of(const ClusterStatus& status,
                                   const GroupStatus::Committed& committed);

// Summed over every group, where it is known.
std::int64_t total_consumer_lag(const ClusterStatus& status);

Json groups_report(const ClusterStatus& status, std::string_view search, Page page);
Result<Json> group_report(const ClusterStatus& status, std::string_view id, Page page);

}  // namespace paceline
