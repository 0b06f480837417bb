#pragma once

#include <fmt/core.h>

#include <expected>
#include <string>
#include <system_error>
#include <utility>

namespace paceline {

struct Error {
  std::string message;  // Names the cause, in words fit for a user.
  std::errc code{};     // Set when the operating system gave one.
};

template <typename T = void>
using Result = std::expected<T, Error>;

template <typename... Args>
std::unexpected<Error> failure(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

inline std::unexpected<Error> system_failure(std::errc code, std::string_view action) {
  return std::unexpected(
      Error{fmt::format("{}: {}", action, std::make_error_code(code).message()), code});
}

}  // namespace paceline

// Returns the error of a std::expected from the enclosing function, or else yields its value.
#define TRY(expression)                                           \
  ({                                                              \
    auto tried = (expression);                                    \
    if (!tried) return std::unexpected(std::move(tried).error()); \
    std::move(tried).value();                                     \
  })
