#pragma once

#include <optional>
#include <string>
#include <vector>

namespace paceline {

// Runs a node until it is told to stop. Overrides are "key=value". Returns the exit status.
int serve(const std::optional<std::string>& file, const std::vector<std::string>& overrides);

}  // namespace paceline
