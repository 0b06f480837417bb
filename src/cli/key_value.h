#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace paceline {

// A KEY=VALUE argument.
struct KeyValue {
  std::string key;
  std::string value;  // Not trimmed, since a separator may be a blank.

  static Result<KeyValue> parse(std::string_view argument);

  Result<bool> as_bool() const;
  Result<std::int32_t> as_count() const;
};

}  // namespace paceline
