#include "cli/iso_time.h"

#include <regex>

#include "base/text.h"

namespace paceline {
namespace {

// The library matches by recursion.
constexpr std::size_t longest_iso_text = 64;

int digits_of(const std::ssub_match& field) {
  return static_cast<int>(parse_integer(field.str()).value_or(0));
}

std::int64_t millis_of_fraction(const std::ssub_match& digits) {
  return *parse_integer((digits.str() + "000").substr(0, 3));
}

}  // namespace

std::optional<Timestamp> parse_iso_datetime(const std::string& text) {
  const std::regex form(R"((\d{4})-(\d\d)-(\d\d)T([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(?:\.(\d+))?)"
                        R"((?:Z|([+-])([01]\d)(?::?([0-5]\d))?)?)");
  std::smatch field;
  if (text.size() > longest_iso_text || !std::regex_match(text, field, form)) return std::nullopt;
  const auto date =
      std::chrono::year{digits_of(field[1])} / digits_of(field[2]) / digits_of(field[3]);
  if (!date.ok()) return std::nullopt;
  const Duration local = std::chrono::sys_days{date}.time_since_epoch() + digits_of(field[4]) * 1h +
                         digits_of(field[5]) * 1min + digits_of(field[6]) * 1s;
  const Duration zone = digits_of(field[9]) * 1h + digits_of(field[10]) * 1min;
  return Timestamp{to_millis(field[8] == "-" ? local + zone : local - zone) +
                   millis_of_fraction(field[7])};
}

std::optional<std::int64_t> parse_iso_duration(const std::string& text) {
  const std::regex form(R"(P(?=.)(?:(\d{1,9})D)?)"
                        R"((?:T(?=.)(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9})(?:\.(\d+))?S)?)?)",
                        std::regex::icase);
  std::smatch field;
  if (text.size() > longest_iso_text || !std::regex_match(text, field, form)) return std::nullopt;
  const std::chrono::milliseconds whole = digits_of(field[1]) * 24h + digits_of(field[2]) * 1h +
                                          digits_of(field[3]) * 1min + digits_of(field[4]) * 1s;
  return whole.count() + millis_of_fraction(field[5]);
}

}  // namespace paceline
