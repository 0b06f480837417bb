#include "http/router.h"

#include "base/ranges.h"
#include "base/text.h"
#include "http/guard.h"

namespace paceline {

Router::Router(const std::vector<std::string>& hosts) {
  for (const std::string& host : hosts) hosts_.push_back(to_lower(host));
}

void Router::get(const std::string& path, Get route) {
  get_filtered(path,
               [route = std::move(route)](const Query& query, const IdFilter& /*may_name*/,
                                          Respond& respond) { return route(query, respond); });
}

void Router::handle(const HttpRequest& request, Respond respond, const Gate& gate) const {
  if (const Result<> allowed = check_provenance(request, hosts_); !allowed)
    return respond(HttpResponse::error(HttpStatus::forbidden, allowed.error().message));
  auto may_name = gate ? gate(request) : IdFilter{every_id};
  if (!may_name) return respond(std::move(may_name.error()));
  if (const Result<> taken = dispatch(request, *may_name, respond); !taken)
    respond(HttpResponse::error(HttpStatus::bad_request, taken.error().message));
}

Result<> Router::dispatch(const HttpRequest& request, const IdFilter& may_name,
                          Respond& respond) const {
  const std::string path{request.path()};
  const FilteredGet* getter = find_in(gets_, path);
  const Post* poster = find_in(posts_, path);
  if (getter != nullptr && (request.method == "GET" || request.method == "HEAD")) {
    const Query query = TRY(Query::parse(request.target));
    return (*getter)(query, may_name, respond);
  }
  if (poster != nullptr && request.method == "POST") {
    const Json body = Json::parse(request.body, nullptr, false);
    if (!body.is_object()) return failure("the body must be a JSON object");
    return (*poster)(body, respond);
  }
  respond(getter == nullptr && poster == nullptr
              ? HttpResponse::error(HttpStatus::not_found, "there is nothing at " + quoted(path))
              : HttpResponse::error(
                    HttpStatus::method_not_allowed,
                    fmt::format("{} takes only {}", path, getter != nullptr ? "GET" : "POST")));
  return {};
}

}  // namespace paceline
