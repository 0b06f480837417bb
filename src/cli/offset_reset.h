#pragma once

#include "cli/group_admin.h"
#include "cli/groups.h"

namespace paceline {

// Works out and prints the new offsets of idle groups, and commits them if told to --execute.
Result<> reset_group_offsets(GroupAdmin& admin, const GroupsOptions& options);

}  // namespace paceline
