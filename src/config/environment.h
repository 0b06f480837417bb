#pragma once

#include "config/node_settings.h"

namespace paceline {

// From the weakest to the strongest.
struct SettingSources {
  Properties file;
  Properties environment;  // Every variable. Of those that are settings, PACELINE_* beat KAFKA_*.
  Properties overrides;
};

// An error or a warning about a setting that a variable gave begins with that variable's name.
Result<NodeSettings> merge_node_settings(const SettingSources& sources);

}  // namespace paceline
