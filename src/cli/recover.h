#pragma once

#include "cli/operator_session.h"

namespace paceline {

struct RecoverOptions : OperatorOptions {
  std::string topic;
  std::optional<std::int32_t> partition;
  std::optional<std::int32_t> broker;  // Without it, the choices are only shown.
};

Result<> run_command(EpollLoop& loop, const RecoverOptions& options);

}  // namespace paceline
