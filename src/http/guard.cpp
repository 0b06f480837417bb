#include "http/guard.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

std::string_view without_port(std::string_view host) {
  const std::size_t colon = host.rfind(':');
  return colon != std::string_view::npos && parse_integer(host.substr(colon + 1))
             ? host.substr(0, colon)
             : host;
}

// Unlike a name, an address cannot be pointed at this machine by whoever runs a name server.
bool is_address(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']'))
    return host.find_first_not_of("0123456789abcdef:.", 1) == host.size() - 1;
  return std::ranges::count(host, '.') == 3 &&
         host.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

Result<> check_provenance(const HttpRequest& request, const std::vector<std::string>& hosts) {
  // Some health checks send no Host, but every browser does.
  const std::string host = to_lower(request.header("host").value_or("localhost"));
  if (const std::string_view name = without_port(host);
      name != "localhost" && !is_address(name) && !contains(hosts, name))
    return failure("the host {} is not this server's; add it to http.allowed.hosts if it is",
                   quoted(name));

  const std::string_view site = request.header("sec-fetch-site").value_or("none");
  const bool follows_link = request.method == "GET" && request.path() == "/" &&
                            request.header("sec-fetch-dest") == "document";
  const auto origin = request.header("origin");
  if ((site != "none" && site != "same-origin" && !follows_link) ||
      (origin && to_lower(*origin) != "http://" + host && to_lower(*origin) != "https://" + host))
    return failure("requests from other sites are refused");

  // A form cannot send this type, and a script must first ask for a leave that is never given.
  if (request.method == "POST" &&
      !to_lower(request.header("content-type").value_or("")).starts_with("application/json"))
    return failure("a POST needs Content-Type: application/json");
  return {};
}

}  // namespace paceline
