#pragma once

#include "cli/group_admin.h"
#include "cli/groups.h"

namespace paceline {

// In the columns of kafka-consumer-groups.sh --describe, which scripts depend on.
Result<> print_group_descriptions(GroupAdmin& admin, const GroupsOptions& options);

}  // namespace paceline
