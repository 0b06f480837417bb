#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace paceline {

// Windows programs begin a file with one.
inline std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

constexpr bool is_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

// Trimmed pieces; empty ones are dropped.
std::vector<std::string> split_list(std::string_view text, char separator = ',');

// The whole text must be one decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);

// With control characters escaped, so that a user's text cannot forge a log line.
std::string printable(std::string_view text);

// Safe to paste into a shell as one argument.
std::string shell_word(std::string_view text);

// A user's text for a message: printable, in quotes, and cut short if it is very long.
struct Quoter {
  std::string operator()(std::string_view text) const;
};
inline constexpr Quoter quoted;  // An object, or lookup would find std::quoted for a std::string.

template <typename Range>
std::string join(const Range& values, std::string_view separator = ",") {
  std::string text;
  bool first = true;
  for (const auto& value : values) {
    if (!std::exchange(first, false)) text += separator;
    text += fmt::format("{}", value);
  }
  return text;
}

}  // namespace paceline
