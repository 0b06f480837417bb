#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "cli/bootstrap.h"

namespace paceline {

class EpollLoop;

// `paceline produce`, which follows kafka-console-producer.sh.
struct ProduceOptions {
  Bootstrap bootstrap;
  bool json = false;
  std::string topic;
  std::vector<std::string> producer_properties;  // Flags such as --batch-size arrive here too.
  std::vector<std::string> reader_properties;
};

Result<> run_command(EpollLoop& loop, const ProduceOptions& options);

}  // namespace paceline
