#pragma once

#include "cli/operator_session.h"

namespace paceline {

struct DoctorOptions : OperatorOptions {
  std::optional<std::string> topic;
  bool strict = false;
};

Result<int> run_command(EpollLoop& loop, const DoctorOptions& options);

}  // namespace paceline
