#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>

namespace paceline {

[[noreturn]] void invariant_failed(const char* file, int line, const std::string& message);

// Runs just before the abort, so that the simulator can print its seed and timeline.
void on_invariant_failure(std::function<void(std::string_view)> report);

}  // namespace paceline

// For bugs, never for bad input. It is checked in release builds too: a node that stops can be
// replaced by its replicas, and one that goes on with broken state can corrupt them.
#define INVARIANT(condition, ...)          \
  (__builtin_expect(!!(condition), 1) != 0 \
       ? void()                            \
       : ::paceline::invariant_failed(__FILE__, __LINE__, ::fmt::format(__VA_ARGS__)))
