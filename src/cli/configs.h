#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/bootstrap.h"

namespace paceline {

class EpollLoop;

// `paceline configs`, which follows kafka-configs.sh.
struct ConfigsOptions {
  Bootstrap bootstrap;
  bool json = false;
  bool describe = false;
  bool alter = false;
  bool all = false;
  std::vector<std::string> additions;
  std::vector<std::string> deletions;

  // Users and clients can be named together. Each type takes the next name, and null is the
  // default.
  std::vector<std::string> entity_types;
  std::vector<std::optional<std::string>> entity_names;
  std::vector<std::pair<std::string, std::optional<std::string>>>
      named_entities;  // By --user and its like.
  std::optional<std::string> topic;
  std::optional<std::string> broker;
  bool broker_defaults = false;
};

Result<> run_command(EpollLoop& loop, const ConfigsOptions& options);

}  // namespace paceline
