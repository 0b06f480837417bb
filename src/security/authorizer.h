#pragma once

#include <set>

#include "metadata/access.h"
#include "security/acl_terms.h"
#include "security/identity.h"

namespace paceline {

// Kafka's rules: a denial wins, and what is not allowed is denied.
struct Authorizer {
  bool is_on = false;
  bool allows_uncovered = false;  // A resource that no ACL names is open to all.
  std::set<std::string, std::less<>> super_users;

  bool allows(const Access& access, const Identity& who, AclOperation operation,
              AclResourceType type, std::string_view name) const;

  // Whether there could be a resource of that type for which it does.
  bool allows_some(const Access& access, const Identity& who, AclOperation operation,
                   AclResourceType type) const;
};

}  // namespace paceline
