#include "admin/wording.h"

#include <absl/strings/escaping.h>
#include <fmt/chrono.h>
#include <algorithm>

#include "admin/json.h"
#include "base/text.h"
#include "base/types.h"

namespace paceline {
namespace {

std::tm calendar_time(Timestamp time) {
  constexpr std::int64_t end_of_year_9999 = 253'402'300'799;
  return fmt::gmtime(std::clamp<std::time_t>(raw(time) / 1000, 0, end_of_year_9999));
}

}  // namespace

std::string with_commas(std::int64_t number) {
  std::string text = std::to_string(number);
  const std::size_t sign = number < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string millis_in_words(std::int64_t millis) {
  if (millis < 1000) return fmt::format("{} ms", millis);
  const std::int64_t seconds = millis / 1000;
  if (seconds >= 3600) return fmt::format("{} h {} min", seconds / 3600, seconds % 3600 / 60);
  if (seconds >= 100) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  const std::int64_t tenths = millis % 1000 / 100;
  return tenths == 0 ? fmt::format("{} s", seconds) : fmt::format("{}.{} s", seconds, tenths);
}

std::string bytes_in_words(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (amount < 1024) return fmt::format("{:.1f} {}", amount, unit);
    amount /= 1024;
  }
  return fmt::format("{:.1f} TiB", amount);
}

std::string date_of(Timestamp time) { return fmt::format("{:%Y-%m-%d}", calendar_time(time)); }

std::string time_of_day(Timestamp time) { return fmt::format("{:%H:%M:%S}", calendar_time(time)); }

bool is_utf8(std::string_view text) {
  const Json json = text;
  return json.dump(-1, ' ', false, Json::error_handler_t::ignore) == json_text(json);
}

std::string in_hex(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

}  // namespace paceline
