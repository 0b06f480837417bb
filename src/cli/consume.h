#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/bootstrap.h"

namespace paceline {

class EpollLoop;

// `paceline consume`, which follows kafka-console-consumer.sh.
struct ConsumeOptions {
  Bootstrap bootstrap;
  bool json = false;
  std::string topic;
  std::optional<std::string> group;
  bool from_beginning = false;
  std::optional<std::int32_t> partition;
  std::optional<std::string> offset;
  std::string isolation_level = "read_uncommitted";
  std::optional<std::int64_t> max_messages;
  std::optional<std::int64_t> timeout_ms;
  std::vector<std::string> formatter_properties;
};

Result<> run_command(EpollLoop& loop, const ConsumeOptions& options);

}  // namespace paceline
