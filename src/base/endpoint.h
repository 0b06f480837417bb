#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace paceline {

struct Endpoint {
  std::string host;  // Empty on a listener means every interface.
  std::uint16_t port = 0;

  // Accepts "host:port", "[v6 address]:port" and ":port".
  static Result<Endpoint> parse(std::string_view text);
  std::string to_string() const;

  friend auto operator<=>(const Endpoint&, const Endpoint&) = default;
};

}  // namespace paceline
