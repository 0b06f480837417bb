#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/result.h"

namespace paceline {

using Properties = std::map<std::string, std::string, std::less<>>;

// Reads text as java.util.Properties does. It also accepts a byte order mark, and drops the blanks
// at the end of a value, as Kafka does. An error names the line.
Result<Properties> parse_properties(std::string_view text);

}  // namespace paceline
