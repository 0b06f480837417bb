#include "base/endpoint.h"

#include "base/text.h"

namespace paceline {

Result<Endpoint> Endpoint::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return failure("{} is not HOST:PORT", quoted(text));
  const auto port = parse_integer(text.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535) {
    return failure("{} does not end in a port from 0 to 65535", quoted(text));
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto allowed = [](char c) {
    return is_alphanumeric(c) || std::string_view{".-_:%"}.contains(c);
  };
  if (!std::ranges::all_of(host, allowed)) return failure("{} is not a host name", quoted(host));
  return Endpoint{std::string{host}, static_cast<std::uint16_t>(*port)};
}

std::string Endpoint::to_string() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace paceline
