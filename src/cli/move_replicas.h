#pragma once

#include "cli/operator_session.h"

namespace paceline {

// `paceline cluster rebalance`, or with a broker `paceline cluster decommission`.
struct MoveOptions : OperatorOptions {
  std::optional<std::int32_t> broker;
  std::optional<std::string> topic;
  std::optional<std::int32_t> replication_factor;
  std::optional<std::int64_t> throttle;
  std::optional<std::int32_t> at_once;
  bool dry_run = false;
  bool no_wait = false;
};

Result<int> run_command(EpollLoop& loop, const MoveOptions& options);

}  // namespace paceline
