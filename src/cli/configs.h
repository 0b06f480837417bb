#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace paceline {

class EpollLoop;

// `paceline configs`, which follows kafka-configs.sh.
struct ConfigsOptions {
  std::string bootstrap;
  bool json = false;
  bool describe = false;
  bool alter = false;
  bool all = false;
  std::vector<std::string> additions;
  std::vector<std::string> deletions;

  std::optional<std::string> entity_type;
  std::optional<std::string> entity_name;
  bool entity_default = false;
  std::optional<std::string> topic;
  std::optional<std::string> broker;
  bool broker_defaults = false;
};

Result<> run_command(EpollLoop& loop, const ConfigsOptions& options);

}  // namespace paceline
