#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace paceline {

// Such as 2025-01-31T23:59:00.000, in UTC unless an offset like +01, +0100 or +01:00 follows.
std::optional<Timestamp> parse_iso_datetime(const std::string& text);

// Such as P1DT2H3M4.5S, in milliseconds. Months and years have no fixed length, and are refused.
std::optional<std::int64_t> parse_iso_duration(const std::string& text);

}  // namespace paceline
