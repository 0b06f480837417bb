#pragma once

#include "api/api_context.h"
#include "api/exchange.h"
#include "security/authorizer.h"

namespace paceline {

// Answers what one caller may do, by the ACLs as they are at the moment of asking.
class Guard {
 public:
  Guard(ApiContext& context, Identity who, std::string_view request)
      : context_(&context), who_(std::move(who)), request_(request) {}

  const ApiContext& context() const { return *context_; }
  const Image& image() const { return context_->image(); }

  // For what the caller asked for by name. A denial is logged.
  bool may(AclOperation operation, AclResourceType type, std::string_view name) const;
  bool may_on_cluster(AclOperation operation) const {
    return may(operation, AclResourceType::cluster, cluster_resource);
  }
  // For what is merely left out of a list, or has another way of being allowed.
  bool could(AclOperation operation, AclResourceType type, std::string_view name) const;
  bool could_some(AclOperation operation, AclResourceType type) const;

  // Clears those of Kafka's bits for operations that the caller may not use.
  void restrict(std::int32_t& operations, AclResourceType type, std::string_view name) const;

 private:
  ApiContext* context_;
  Identity who_;
  std::string_view request_;
};

// For Produce and Fetch, which must cost nothing when ACLs are off.
inline bool may_use_topic(ApiContext& context, const Exchange& exchange, AclOperation operation,
                          std::string_view topic, std::string_view request) {
  return !context.security.authorizer().is_on ||
         Guard(context, exchange.identity(), request).may(operation, AclResourceType::topic, topic);
}

}  // namespace paceline
