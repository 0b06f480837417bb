#include "http/query.h"

#include <charconv>

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

Result<std::string> percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      plain += text[i] == '+' ? ' ' : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    std::uint8_t byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2)
      return failure("{} has a % without two hexadecimal digits", quoted(text));
    plain += static_cast<char>(byte);
    i += 2;
  }
  return plain;
}

}  // namespace

Result<Query> Query::parse(std::string_view target) {
  Query query;
  const std::size_t mark = target.find('?');
  if (mark == std::string_view::npos) return query;
  for (const std::string_view pair : split_list(target.substr(mark + 1), '&')) {
    const std::size_t equals = pair.find('=');
    const std::string name = TRY(percent_decoded(pair.substr(0, equals)));
    query.values_[name] =
        TRY(percent_decoded(equals == std::string_view::npos ? "" : pair.substr(equals + 1)));
  }
  return query;
}

std::optional<std::string> Query::text(const std::string& name) const {
  const std::string* value = find_in(values_, name);
  return value != nullptr ? std::optional{*value} : std::nullopt;
}

Result<std::string> Query::required(const std::string& name) const {
  if (auto value = text(name)) return std::move(*value);
  return failure("the parameter {} is missing", name);
}

Result<std::optional<std::int64_t>> Query::number(const std::string& name,
                                                  std::int64_t highest) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  const auto parsed = parse_integer(*value);
  if (!parsed || *parsed < 0 || *parsed > highest)
    return failure("{} must be from 0 to {}, not {}", name, highest, quoted(*value));
  return parsed;
}

Result<bool> Query::flag(const std::string& name, bool fallback) const {
  const auto value = text(name);
  if (value && value != "true" && value != "false")
    return failure("{} must be true or false, not {}", name, quoted(*value));
  return value ? value == "true" : fallback;
}

Result<Page> Query::page() const {
  const std::int64_t offset = TRY(number("offset", INT32_MAX)).value_or(0);
  const std::int64_t limit = TRY(number("limit", 1000)).value_or(100);
  return Page{static_cast<std::size_t>(offset), static_cast<std::size_t>(limit)};
}

}  // namespace paceline
