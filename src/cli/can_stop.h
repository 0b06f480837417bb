#pragma once

#include "cli/operator_session.h"

namespace paceline {

struct CanStopOptions : OperatorOptions {
  std::string nodes;
  std::optional<std::int32_t> wait_seconds;
};

Result<int> run_command(EpollLoop& loop, const CanStopOptions& options);

}  // namespace paceline
