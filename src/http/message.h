#pragma once

#include <map>
#include <optional>
#include <string>

#include "admin/json.h"
#include "base/callback.h"
#include "security/identity.h"

namespace paceline {

struct HttpRequest {
  std::string method;
  std::string target;
  std::map<std::string, std::string>
      headers;  // By lower-case name. Repeats are joined with commas.
  std::string body;
  bool keep_alive = false;
  Identity caller;  // By its certificate, if it showed one.

  std::optional<std::string_view> header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::nullopt : std::optional<std::string_view>{found->second};
  }
  std::string_view path() const { return std::string_view{target}.substr(0, target.find('?')); }
};

enum class HttpStatus : std::uint16_t {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  unavailable = 503,
};

struct HttpResponse {
  HttpStatus status = HttpStatus::ok;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string body;

  static HttpResponse of(const Json& json, HttpStatus status = HttpStatus::ok) {
    return {status, "application/json", json_text(json) + "\n"};
  }
  static HttpResponse error(HttpStatus status, std::string_view message) {
    return of({{"error", message}}, status);
  }
};

using Respond = Callback<HttpResponse>;

}  // namespace paceline
