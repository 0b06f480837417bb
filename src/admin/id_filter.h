#pragma once

#include <functional>
#include <string_view>

namespace paceline {

// Whether a report's reader may be told of that transactional id.
using IdFilter = std::function<bool(std::string_view)>;

inline bool every_id(std::string_view /*id*/) { return true; }

}  // namespace paceline
