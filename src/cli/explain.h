#pragma once

#include "cli/operator_session.h"

namespace paceline {

struct ExplainOptions : OperatorOptions {
  std::optional<std::string> topic;
  std::optional<std::int32_t> partition;
  std::optional<std::int32_t> last;
};

Result<> run_command(EpollLoop& loop, const ExplainOptions& options);

}  // namespace paceline
