#pragma once

#include "admin/cluster_status.h"
#include "admin/page.h"

namespace paceline {

bool allows_unclean_election(const Image& image, const Topic& topic);

Json topics_report(const ClusterStatus& status, std::string_view search, Page page);
Json partitions_report(const ClusterStatus& status,
                       const std::vector<const PartitionRecord*>& records, Page page);

}  // namespace paceline
