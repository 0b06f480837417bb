#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace paceline {

// Numbers, times and names as an operator reads them.

std::string with_commas(std::int64_t number);

// Such as "1 record" or "18,400 records".
std::string counted(std::int64_t count, std::string_view noun);

// Such as "40 ms", "30.2 s" or "5 min 3 s".
std::string millis_in_words(std::int64_t millis);

// Such as "512 B" or "1.5 GiB".
std::string bytes_in_words(std::int64_t bytes);

// Both in UTC, as in the nodes' logs.
std::string date_of(Timestamp time);
std::string time_of_day(Timestamp time);

bool is_utf8(std::string_view text);
std::string in_hex(std::string_view bytes);

}  // namespace paceline
