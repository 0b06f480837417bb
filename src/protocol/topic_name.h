#pragma once

#include <string_view>

#include "protocol/error_code.h"

namespace paceline {

// A legal name is also safe as part of a file name.
Refusable<> check_topic_name(std::string_view name);

std::unexpected<Refusal> unknown_topic(std::string_view name);

}  // namespace paceline
