#pragma once

#include <optional>
#include <vector>

#include "config/node_settings.h"

namespace paceline {

class EpollLoop;

struct ServeOptions {
  std::optional<std::string> file;
  std::vector<std::string> overrides;  // Each is "key=value".
  bool json = false;
  bool ignores_environment = false;
};

Result<NodeSettings> load_settings(const ServeOptions& options);

// Runs a node until it is told to stop.
Result<> run_command(EpollLoop& control, const ServeOptions& options);

}  // namespace paceline
