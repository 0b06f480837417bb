#pragma once

#include <optional>
#include <string>

namespace paceline {

// How a command reaches its cluster.
struct Bootstrap {
  std::string servers;
  std::optional<std::string> command_config;  // A Kafka client's properties file.
};

}  // namespace paceline
