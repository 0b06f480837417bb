#include "cli/key_value.h"

#include "base/text.h"

namespace paceline {

Result<KeyValue> KeyValue::parse(std::string_view argument) {
  const std::size_t equals = argument.find('=');
  const std::string_view key = trim(argument.substr(0, equals));
  if (equals == std::string_view::npos || key.empty()) {
    return failure("{} is not KEY=VALUE", quoted(argument));
  }
  return KeyValue{std::string{key}, std::string{argument.substr(equals + 1)}};
}

Result<bool> KeyValue::as_bool() const {
  const std::string word = to_lower(trim(value));
  if (word == "true" || word == "false") return word == "true";
  return failure("{} must be true or false, not {}", key, quoted(value));
}

Result<std::int32_t> KeyValue::as_count() const {
  const auto number = parse_integer(trim(value));
  if (number && *number >= 0 && *number <= INT32_MAX) return static_cast<std::int32_t>(*number);
  return failure("{} must be a number from 0 to {}, not {}", key, INT32_MAX, quoted(value));
}

Result<std::vector<KeyValue>> parse_additions(std::string_view text) {
  std::vector<std::string> pieces(1);
  bool in_list = false;
  for (const char c : text) {
    if (c == '[' || c == ']') {
      if (in_list == (c == '[')) return failure("the brackets in --add-config do not pair");
      in_list = !in_list;
    } else if (c == ',' && !in_list) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  if (in_list) return failure("the brackets in --add-config do not pair");
  std::vector<KeyValue> settings;
  for (const std::string& piece : pieces) {
    auto setting = KeyValue::parse(piece);
    if (!setting)
      return failure("each part of --add-config must be KEY=VALUE; write a list as KEY=[A,B]");
    settings.push_back(std::move(*setting));
  }
  return settings;
}

}  // namespace paceline
