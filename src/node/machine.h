#pragma once

#include <vector>

#include "base/logger.h"
#include "io/disk.h"
#include "io/loop.h"
#include "transport/tls_context.h"

namespace paceline {

// All that a node may touch. Production gives it Linux, and the simulator gives it a model.
struct Machine {
  Loop& control;              // Heartbeats, the quorum and the controller.
  std::vector<Loop*> shards;  // Partitions and client connections.
  Disk& disk;
  Logger& logger;
  std::uint64_t random_seed = 0;
  std::string host_name;
  std::size_t open_file_limit = 1024;

  // For keys and certificates, which are not on the data disk. It blocks.
  ReadFile read_file = [](const std::string& path) -> Result<std::string> {
    return failure("cannot read {}", path);
  };

  // Ends the process: cleanly, or with the reason why it cannot go on. It is called from any of the
  // loops, and the node must not be destroyed inside the call.
  std::function<void(const Result<>&)> exit;
};

}  // namespace paceline
