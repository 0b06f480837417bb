#pragma once

#include <vector>

#include "config/properties.h"

namespace paceline {

// A node's file, sorted into what Paceline acts on and what it does not.
struct SortedSettings {
  Properties effective;     // Checked, and under the names in the table.
  Properties of_listeners;  // Those with a prefix, under their whole names in lower case.
  std::vector<std::string> without_effect;
  std::vector<std::string> warnings;
};

// Fails on a bad value, and on a Kafka setting that asks for security or durability that we lack.
Result<SortedSettings> sort_settings(const Properties& given);

}  // namespace paceline
