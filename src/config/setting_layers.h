#pragma once

#include <vector>

#include "base/time.h"
#include "config/properties.h"
#include "config/setting.h"
#include "protocol/describe_configs.h"

namespace paceline {

struct SettingValue {
  std::string_view name;  // As it is spelt at its source.
  std::string_view value;
  ConfigSource source;
};

// The places that a value can come from, strongest first. They hold checked values only.
struct SettingLayers {
  const Properties* topic = nullptr;
  const Properties* broker = nullptr;
  const Properties* cluster = nullptr;
  const Properties* agreed = nullptr;  // Stands in for the file, for the settings marked so.
  const Properties* file = nullptr;
  std::size_t replication_factor = 1;  // The default min ISR depends on it.

  // The value in force, then those that it hides, ending with the default.
  std::vector<SettingValue> values(const Setting& setting) const;

  // These take a name from either column of the table.
  SettingValue lookup(std::string_view name) const;
  std::string_view text(std::string_view name) const { return lookup(name).value; }
  std::int64_t number(std::string_view name) const;
  std::size_t size(std::string_view name) const { return static_cast<std::size_t>(number(name)); }
  Duration millis(std::string_view name) const { return from_millis(number(name)); }
  bool flag(std::string_view name) const { return text(name) == "true"; }
};

}  // namespace paceline
