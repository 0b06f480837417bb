#include "security/authorizer.h"

namespace paceline {
namespace {

bool applies_to(const AclEntry& entry, const Identity& who) {
  return (entry.principal == who.principal || entry.principal == "User:*") &&
         (entry.host == "*" || is_same_address(entry.host, who.host));
}

// Only a permission carries over to describing, and a denial does not.
bool grants(AclOperation granted, AclOperation wanted) {
  using enum AclOperation;
  if (wanted == describe &&
      (granted == read || granted == write || granted == remove || granted == alter))
    return true;
  return granted == all || granted == wanted ||
         (wanted == describe_configs && granted == alter_configs);
}

}  // namespace

bool Authorizer::allows(const Access& access, const Identity& who, AclOperation operation,
                        AclResourceType type, std::string_view name) const {
  if (!is_on || super_users.contains(who.principal)) return true;
  bool is_covered = false;
  bool is_allowed = false;
  bool is_denied = false;
  access.for_each_covering(type, name, [&](const ResourceAcls& resource) {
    is_covered = true;
    for (const AclEntry& entry : resource.entries) {
      if (!applies_to(entry, who)) continue;
      is_allowed |= entry.permission == AclPermission::allow && grants(entry.operation, operation);
      is_denied |= entry.permission == AclPermission::deny &&
                   (entry.operation == operation || entry.operation == AclOperation::all);
    }
  });
  return is_covered ? is_allowed && !is_denied : allows_uncovered;
}

bool Authorizer::allows_some(const Access& access, const Identity& who, AclOperation operation,
                             AclResourceType type) const {
  // A name that ends in this is covered by prefixes and by the wildcard, but by no literal ACL.
  const std::string anything(1, '\0');
  bool found = allows(access, who, operation, type, anything);
  access.for_each_resource([&](const ResourceAcls& resource) {
    const auto could_grant = [&](const AclEntry& entry) {
      return entry.permission == AclPermission::allow && applies_to(entry, who);
    };
    if (found || resource.type != type || std::ranges::none_of(resource.entries, could_grant))
      return;
    found =
        allows(access, who, operation, type,
               resource.pattern == AclPattern::prefixed ? resource.name + anything : resource.name);
  });
  return found;
}

}  // namespace paceline
