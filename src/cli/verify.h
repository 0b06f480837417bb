#pragma once

#include "cli/operator_session.h"

namespace paceline {

struct VerifyOptions : OperatorOptions {
  std::optional<std::string> topic;
  std::optional<std::int32_t> partition;
};

Result<int> run_command(EpollLoop& loop, const VerifyOptions& options);

}  // namespace paceline
