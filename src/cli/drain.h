#pragma once

#include "cli/operator_session.h"

namespace paceline {

struct DrainOptions : OperatorOptions {
  bool drains = true;  // Or else it undoes that.
  std::optional<std::int32_t> broker;
  bool dry_run = false;
};

Result<int> run_command(EpollLoop& loop, const DrainOptions& options);

}  // namespace paceline
