#include "security/acl_terms.h"

#include "base/text.h"
#include "security/identity.h"

namespace paceline {
namespace {

std::string_view term_at(std::initializer_list<std::string_view> terms, Enum auto value) {
  const auto index = static_cast<std::uint8_t>(value);
  return index < terms.size() ? terms.begin()[index] : "UNKNOWN";
}

bool is_known_term(Enum auto value) { return name_of(value) != "UNKNOWN"; }

bool takes_resource(const AclFilter& filter, const ResourceAcls& resource) {
  if (filter.type != AclResourceType::any && filter.type != resource.type) return false;
  if (filter.pattern != AclPattern::match)
    return (filter.pattern == AclPattern::any || filter.pattern == resource.pattern) &&
           filter.name.value_or(resource.name) == resource.name;
  if (!filter.name) return true;
  if (resource.pattern == AclPattern::prefixed) return filter.name->starts_with(resource.name);
  return resource.name == "*" || resource.name == filter.name;
}

}  // namespace

std::string_view name_of(AclOperation operation) {
  return term_at({"UNKNOWN", "ANY", "ALL", "READ", "WRITE", "CREATE", "DELETE", "ALTER", "DESCRIBE",
                  "CLUSTER_ACTION", "DESCRIBE_CONFIGS", "ALTER_CONFIGS", "IDEMPOTENT_WRITE",
                  "CREATE_TOKENS", "DESCRIBE_TOKENS", "TWO_PHASE_COMMIT"},
                 operation);
}
std::string_view name_of(AclResourceType type) {
  return term_at({"UNKNOWN", "ANY", "TOPIC", "GROUP", "CLUSTER", "TRANSACTIONAL_ID",
                  "DELEGATION_TOKEN", "USER"},
                 type);
}
std::string_view name_of(AclPattern pattern) {
  return term_at({"UNKNOWN", "ANY", "MATCH", "LITERAL", "PREFIXED"}, pattern);
}
std::string_view name_of(AclPermission permission) {
  return term_at({"UNKNOWN", "ANY", "DENY", "ALLOW"}, permission);
}

Refusable<> check_acl(const ResourceAcls& resource, const AclEntry& entry) {
  constexpr std::size_t longest_name = 1024;
  constexpr ErrorCode invalid = ErrorCode::invalid_request;
  if (!is_known_term(resource.type) || resource.type == AclResourceType::any ||
      (resource.pattern != AclPattern::literal && resource.pattern != AclPattern::prefixed) ||
      !is_known_term(entry.operation) || entry.operation == AclOperation::any ||
      (entry.permission != AclPermission::allow && entry.permission != AclPermission::deny))
    return refuse(invalid,
                  "An ACL needs one resource type, pattern type, operation and permission.");
  if (resource.name.empty() ||
      std::max(resource.name.size(), entry.principal.size()) > longest_name)
    return refuse(invalid, "An ACL's resource name and principal must have 1 to {} bytes.",
                  longest_name);
  if (resource.type == AclResourceType::cluster && resource.name != cluster_resource)
    return refuse(invalid, "The cluster's resource name is {}.", cluster_resource);
  if (!entry.principal.contains(':'))
    return refuse(invalid, "The principal {} is not TYPE:NAME, as in User:alice.",
                  quoted(entry.principal));
  // A denial for a host name would silently deny nothing.
  if (entry.host != "*" && (entry.host.size() > 64 || !is_ip_address(entry.host)))
    return refuse(invalid, "The host {} is neither an IP address nor *.", quoted(entry.host));
  return {};
}

Refusable<> check_filter(const AclFilter& filter) {
  if (is_known_term(filter.type) && is_known_term(filter.pattern) &&
      is_known_term(filter.operation) && is_known_term(filter.permission))
    return {};
  return refuse(ErrorCode::invalid_request,
                "The filter has an unknown type, operation or permission.");
}

ResourceAcls matching(const AclFilter& filter, const ResourceAcls& resource) {
  if (!takes_resource(filter, resource)) return {};
  ResourceAcls taken{resource.type, resource.name, resource.pattern};
  std::ranges::copy_if(
      resource.entries, std::back_inserter(taken.entries), [&](const AclEntry& entry) {
        return (!filter.principal || filter.principal == entry.principal) &&
               (!filter.host || filter.host == entry.host) &&
               (filter.operation == AclOperation::any || filter.operation == entry.operation) &&
               (filter.permission == AclPermission::any || filter.permission == entry.permission);
      });
  return taken;
}

}  // namespace paceline
