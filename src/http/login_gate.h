#pragma once

#include "admin/id_filter.h"
#include "base/limited_log.h"
#include "http/message.h"
#include "metadata/image.h"
#include "transport/node_security.h"

namespace paceline {

// Makes HTTP callers log in as the cluster's users, and holds them to its ACLs.
class LoginGate {
 public:
  LoginGate(Loop& loop, Logger& logger, const NodeSettings& settings, const NodeSecurity& security);

  // Health checks are open to all, and so is everything on a node that has no security.
  bool guards(const HttpRequest& request) const;
  // Gives what the caller may be told, or else the refusal. The node may have no metadata yet.
  std::expected<IdFilter, HttpResponse> check(const HttpRequest& request,
                                              const std::optional<Image>& image);

 private:
  Result<Identity> identify(const HttpRequest& request, const Access& access);

  Loop& loop_;
  LimitedLog log_;
  const NodeSecurity& security_;
  const ListenerSettings& listener_;
  bool is_needed_;
};

}  // namespace paceline
