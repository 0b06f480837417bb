#pragma once

#include "cli/group_admin.h"
#include "cli/groups.h"

namespace paceline {

Result<> print_group_list(GroupAdmin& admin, const GroupsOptions& options);

// Those of --group or --all-groups, sorted. It fails within seconds if no broker is reachable.
Result<std::vector<std::string>> select_groups(GroupAdmin& admin, const GroupsOptions& options);

}  // namespace paceline
