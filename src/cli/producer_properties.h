#pragma once

#include <vector>

#include "base/result.h"
#include "client/delivery.h"

namespace paceline {

// Reads KEY=VALUE arguments that carry the names of the Java producer's settings.
Result<ProducerOptions> parse_producer_properties(const std::vector<std::string>& properties);

}  // namespace paceline
