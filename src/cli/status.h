#pragma once

#include "cli/operator_session.h"

namespace paceline {

struct StatusOptions : OperatorOptions {};

Result<> run_command(EpollLoop& loop, const StatusOptions& options);

}  // namespace paceline
