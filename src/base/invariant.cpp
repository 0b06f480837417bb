#include "base/invariant.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace paceline {
namespace {

std::function<void(std::string_view)>& failure_reporter() {
  static std::function<void(std::string_view)> reporter;
  return reporter;
}

}  // namespace

void invariant_failed(const char* file, int line, const std::string& message) {
  const std::string text = fmt::format("invariant broken at {}:{}: {}", file, line, message);
  if (const auto report = std::exchange(failure_reporter(), nullptr)) report(text);
  fmt::print(stderr, "paceline: {}\n", text);
  std::abort();
}

void on_invariant_failure(std::function<void(std::string_view)> report) {
  failure_reporter() = std::move(report);
}

}  // namespace paceline
