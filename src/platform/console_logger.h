#pragma once

#include <memory>
#include <string>

#include "base/logger.h"

namespace paceline {

// Writes to standard error, with the time, the level and `name` before each line.
std::unique_ptr<Logger> make_console_logger(const std::string& name);

}  // namespace paceline
