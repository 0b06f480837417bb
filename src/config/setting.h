#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace paceline {

// The numbers are those that DescribeConfigs reports.
enum class SettingType : std::int8_t {
  boolean = 1,
  string = 2,
  int32 = 3,
  int64 = 5,
  ratio = 6,
  list = 7,
  password = 9  // Never shown.
};

// Where a setting that no topic can have may be given.
enum class Scope : std::uint8_t { file, file_or_live, live };

// One row of the table of settings.
struct Setting {
  std::string_view name;        // In a node's file. Empty if only a topic can have it.
  std::string_view topic_name;  // On a topic. If there is one, the setting can be changed live.
  SettingType type = SettingType::string;
  std::string_view default_value;
  std::int64_t minimum = 0;
  std::string_view choices;  // Separated by commas. Empty allows anything.
  std::string_view meaning;

  // Kafka's tools expect to see the setting, but only its default is true of Paceline.
  bool fixed = false;

  // The controller acts on it, or replicas judge each other by it, so one value must hold for the
  // whole cluster.
  bool agreed = false;

  Scope scope = Scope::file;
  // It can also be given for one listener, after the prefix `listener.name.NAME.`.
  bool per_listener = false;

  bool is_live() const { return !topic_name.empty() || scope != Scope::file; }

  bool is_hidden() const { return topic_name.starts_with("internal."); }

  // The value in its normal spelling, or what is wrong with it.
  Result<std::string> check(std::string_view value) const;
};

std::span<const Setting> all_settings();
const Setting* find_node_setting(std::string_view name);
const Setting* find_topic_setting(std::string_view name);

// The closest name in the table, as "; did you mean X?", or nothing if none is close.
std::string suggest_name(std::string_view unknown, std::string_view Setting::* name);

}  // namespace paceline
