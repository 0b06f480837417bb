#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <vector>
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

// "a=1,b=[x,y]" has two settings, and the brackets are not part of the second one's value.
// No error quotes the text, which may hold a password.
Result<std::vector<KeyValue>> parse_additions(std::string_view text);

}  // namespace paceline
