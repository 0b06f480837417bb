#pragma once

#include <functional>
#include <map>

#include "admin/id_filter.h"
#include "base/result.h"
#include "http/message.h"
#include "http/query.h"

namespace paceline {

// Checks where a request comes from, and hands it to the route for its path.
class Router {
 public:
  // A route that fails has not responded, and the failure is the caller's mistake.
  using Get = std::function<Result<>(const Query&, Respond&)>;
  using FilteredGet = std::function<Result<>(const Query&, const IdFilter&, Respond&)>;
  using Post = std::function<Result<>(const Json&, Respond&)>;

  // The names by which this server may be called, beside IP addresses and localhost.
  explicit Router(const std::vector<std::string>& hosts);

  void get(const std::string& path, Get route);
  // For a route whose answer depends on what its caller may be told.
  void get_filtered(const std::string& path, FilteredGet route) { gets_[path] = std::move(route); }
  void post(const std::string& path, Post route) { posts_[path] = std::move(route); }

  // `gate` may give a response in place of the route's.
  using Gate = std::function<std::expected<IdFilter, HttpResponse>(const HttpRequest&)>;
  void handle(const HttpRequest& request, Respond respond, const Gate& gate = {}) const;

 private:
  Result<> dispatch(const HttpRequest& request, const IdFilter& may_name, Respond& respond) const;

  std::vector<std::string> hosts_;
  std::map<std::string, FilteredGet> gets_;
  std::map<std::string, Post> posts_;
};

}  // namespace paceline
