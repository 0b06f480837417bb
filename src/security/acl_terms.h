#pragma once

#include <optional>
#include <string>

#include "protocol/acl.h"

namespace paceline {

inline constexpr std::string_view cluster_resource = "kafka-cluster";

// As Kafka's tools print them, such as IDEMPOTENT_WRITE.
std::string_view name_of(AclOperation operation);
std::string_view name_of(AclResourceType type);
std::string_view name_of(AclPattern pattern);
std::string_view name_of(AclPermission permission);

Refusable<> check_acl(const ResourceAcls& resource, const AclEntry& entry);
Refusable<> check_filter(const AclFilter& filter);

// The resource with only those of its entries that the filter takes.
ResourceAcls matching(const AclFilter& filter, const ResourceAcls& resource);

}  // namespace paceline
