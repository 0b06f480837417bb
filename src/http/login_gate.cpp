#include "http/login_gate.h"

#include <absl/strings/escaping.h>

#include "base/text.h"
#include "http/query.h"

namespace paceline {
namespace {

struct Requirement {
  AclOperation operation;
  AclResourceType type;
  std::string name;
};

// Every route shows what Describe on the cluster shows to Kafka's clients, and two show more.
std::vector<Requirement> requirements_of(const HttpRequest& request) {
  std::vector<Requirement> needs{
      {AclOperation::describe, AclResourceType::cluster, std::string{cluster_resource}}};
  const Query query = Query::parse(request.target).value_or(Query{});
  if (request.path() == "/api/records")
    needs.push_back({AclOperation::read, AclResourceType::topic, query.text("topic").value_or("")});
  if (request.path() == "/api/group")
    needs.push_back(
        {AclOperation::describe, AclResourceType::group, query.text("id").value_or("")});
  return needs;
}

}  // namespace

LoginGate::LoginGate(Loop& loop, Logger& logger, const NodeSettings& settings,
                     const NodeSecurity& security)
    : loop_(loop),
      log_(logger),
      security_(security),
      listener_(*settings.http_listener),
      is_needed_(settings.is_secured() || listener_.security.authenticates()) {}

bool LoginGate::guards(const HttpRequest& request) const {
  return is_needed_ && request.path() != "/healthz" && request.path() != "/readyz";
}

Result<Identity> LoginGate::identify(const HttpRequest& request, const Access& access) {
  const std::string header{request.header("authorization").value_or("")};
  if (header.empty() && request.caller.principal != Identity{}.principal) return request.caller;
  std::string pair;
  constexpr std::string_view scheme = "basic ";
  if (!to_lower(header).starts_with(scheme) ||
      !absl::Base64Unescape(header.substr(scheme.size()), &pair) || !pair.contains(':'))
    return failure("log in with the name and password of one of the cluster's users");
  const std::string user = pair.substr(0, pair.find(':'));
  Identity who{principal_of(user), request.caller.host};
  if (security_.keys_of(listener_).users.accepts(access, user,
                                                 std::string_view{pair}.substr(user.size() + 1)))
    return who;
  log_.warn(loop_.now(), "failed login as {} on listener HTTP: invalid user name or password",
            who.describe());
  return failure("invalid user name or password");
}

std::expected<IdFilter, HttpResponse> LoginGate::check(const HttpRequest& request,
                                                       const std::optional<Image>& image) {
  // Without the ACLs, a denial could be missed.
  if (!image)
    return std::unexpected(
        HttpResponse::error(HttpStatus::unavailable, "the cluster's users are not known yet"));
  const Result<Identity> who = identify(request, image->access());
  if (!who)
    return std::unexpected(HttpResponse::error(HttpStatus::unauthorized, who.error().message));
  for (const auto& [operation, type, name] : requirements_of(request)) {
    if (security_.authorizer().allows(image->access(), *who, operation, type, name)) continue;
    const std::string need =
        fmt::format("{} on {} {}", name_of(operation), name_of(type), quoted(name));
    log_.warn(loop_.now(), "denied {} {} in HTTP", who->describe(), need);
    return std::unexpected(HttpResponse::error(
        HttpStatus::forbidden, fmt::format("{} is not allowed {}", quoted(who->principal), need)));
  }
  return [this, metadata = *image, caller = *who](std::string_view id) {
    return security_.authorizer().allows(metadata.access(), caller, AclOperation::describe,
                                         AclResourceType::transactional_id, id);
  };
}

}  // namespace paceline
