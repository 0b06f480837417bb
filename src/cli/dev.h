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
  std::optional<int> http_port;
  std::string data_dir = "paceline-data";
  std::vector<std::string> overrides;
  bool json = false;
};

Result<> run_command(EpollLoop& loop, const DevOptions& options);

// `paceline dev kill` and its like, which act on the cluster that runs in another terminal.
struct FaultOptions {
  const char* fault = "";
  std::optional<int> node;
  std::string data_dir = DevOptions{}.data_dir;
  bool json = false;
};

Result<> run_command(EpollLoop& loop, const FaultOptions& options);

}  // namespace paceline
