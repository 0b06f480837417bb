#include "api/guard.h"

#include "api/audit.h"

namespace paceline {

bool Guard::could(AclOperation operation, AclResourceType type, std::string_view name) const {
  return context_->security.authorizer().allows(image().access(), who_, operation, type, name);
}

bool Guard::could_some(AclOperation operation, AclResourceType type) const {
  return context_->security.authorizer().allows_some(image().access(), who_, operation, type);
}

bool Guard::may(AclOperation operation, AclResourceType type, std::string_view name) const {
  if (could(operation, type, name)) return true;
  context_->client_log.warn(context_->loop().now(), "denied {} {} on {} {} in {}", who_.describe(),
                            name_of(operation), name_of(type), sealed(name), request_);
  return false;
}

void Guard::restrict(std::int32_t& operations, AclResourceType type, std::string_view name) const {
  if (operations == INT32_MIN) return;  // They were not asked for.
  for (int bit = 0; bit <= raw(AclOperation::two_phase_commit); ++bit) {
    if ((operations >> bit & 1) != 0 && !could(static_cast<AclOperation>(bit), type, name))
      operations &= ~(1 << bit);
  }
}

}  // namespace paceline
