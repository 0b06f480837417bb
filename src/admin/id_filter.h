#pragma once

#include <functional>
#include <string_view>

namespace paceline {

// Whether a report's reader may be told of that transactional id. Left empty, it hides none.
using IdFilter = std::function<bool(std::string_view)>;

}  // namespace paceline
