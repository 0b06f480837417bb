#pragma once

#include "cli/acl_selection.h"

namespace paceline {

class EpollLoop;

Result<> run_command(EpollLoop& loop, const AclsOptions& options);

}  // namespace paceline
