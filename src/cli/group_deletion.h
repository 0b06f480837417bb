#pragma once

#include "cli/group_admin.h"
#include "cli/groups.h"

namespace paceline {

Result<> remove_groups(GroupAdmin& admin, const GroupsOptions& options);
Result<> remove_group_offsets(GroupAdmin& admin, const GroupsOptions& options);

}  // namespace paceline
