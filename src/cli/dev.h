#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace paceline {

class EpollLoop;

inline constexpr int most_dev_brokers = 99;  // The controller is node 100.

// `paceline dev`: a cluster of child processes on loopback.
struct DevOptions {
  std::optional<int> brokers;
  std::optional<int> port;
  std::string data_dir = "paceline-data";
  std::vector<std::string> overrides;
};

Result<> run_command(EpollLoop& loop, const DevOptions& options);

}  // namespace paceline
