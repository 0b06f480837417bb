#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace paceline {

// What --topic selects: a regular expression for the whole name, in which a comma means "or". A
// legal topic name stands only for itself, so that deleting "a.b" spares "a-b".
Result<std::function<bool(const std::string&)>> compile_topic_pattern(const std::string& pattern);

}  // namespace paceline
