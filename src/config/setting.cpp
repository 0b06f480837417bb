#include "config/setting.h"

#include <charconv>
#include <numeric>
#include <vector>

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

const Setting* find_by(std::string_view Setting::* field, std::string_view name) {
  const auto found = std::ranges::find(all_settings(), name, field);
  return name.empty() || found == all_settings().end() ? nullptr : &*found;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

Result<std::string> check_integer(const Setting& setting, std::string_view value) {
  const std::int64_t maximum = setting.type == SettingType::int32 ? INT32_MAX : INT64_MAX;
  const auto number = parse_integer(value);
  if (!number || *number < setting.minimum || *number > maximum) {
    return failure("it must be a whole number from {} to {}", setting.minimum, maximum);
  }
  return std::to_string(*number);
}

Result<std::string> check_ratio(std::string_view value) {
  double ratio = -1;
  const bool is_number = std::from_chars(value.begin(), value.end(), ratio).ptr == value.end();
  if (is_number && ratio >= 0 && ratio <= 1) return std::string{value};
  return failure("it must be a number from 0 to 1");
}

Result<std::string> check_choice(std::string_view choices, std::string_view value) {
  const auto allowed = split_list(choices);
  if (allowed.empty() || contains(allowed, value)) return std::string{value};
  return failure("Paceline supports only: {}", join(allowed, ", "));
}

Result<> check_throttled_replicas(const std::vector<std::string>& items) {
  const auto is_pair = [](const std::string& item) {
    const std::size_t colon = item.find(':');
    return colon != std::string::npos && parse_integer(item.substr(0, colon)) >= 0 &&
           parse_integer(item.substr(colon + 1)) >= 0;
  };
  if (items == std::vector<std::string>{"*"} || std::ranges::all_of(items, is_pair)) return {};
  return failure("it must be * or a list of PARTITION:BROKER");
}

Result<std::string> check_type(const Setting& setting, std::string_view value) {
  switch (setting.type) {
    case SettingType::boolean:
      if (std::string lower = to_lower(value); lower == "true" || lower == "false") return lower;
      return failure("it must be true or false");
    case SettingType::int32:
    case SettingType::int64:
      return check_integer(setting, value);
    case SettingType::ratio:
      return check_ratio(value);
    case SettingType::list:
      if (setting.topic_name.ends_with(".throttled.replicas"))
        TRY(check_throttled_replicas(split_list(value)));
      if (setting.name == "group.consumer.assignors" && split_list(value).empty())
        return failure("it must name at least one");
      for (const std::string& item : split_list(value)) TRY(check_choice(setting.choices, item));
      return join(split_list(value));
    case SettingType::string:
    case SettingType::password:
      break;
  }
  return check_choice(setting.choices, value);
}

}  // namespace

Result<std::string> Setting::check(std::string_view value) const {
  std::string normal = TRY(check_type(*this, trim(value)));
  if (fixed && normal != default_value) {
    return failure("Paceline supports only its default, {}", quoted(default_value));
  }
  return normal;
}

const Setting* find_node_setting(std::string_view name) { return find_by(&Setting::name, name); }

const Setting* find_topic_setting(std::string_view name) {
  return find_by(&Setting::topic_name, name);
}

std::string suggest_name(std::string_view unknown, std::string_view Setting::* name) {
  std::string_view nearest;
  std::size_t least = std::min<std::size_t>(unknown.size() / 2, 8) + 1;
  for (const Setting& setting : all_settings()) {
    // The controller does this for each topic of a request, so most names must be ruled out
    // cheaply.
    const auto [shorter, longer] = std::minmax({unknown.size(), (setting.*name).size()});
    if (longer - shorter >= least) continue;
    const std::size_t distance = edit_distance(unknown, setting.*name);
    if (distance < least) {
      least = distance;
      nearest = setting.*name;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean {}?", nearest);
}

}  // namespace paceline
