#pragma once

#include "base/result.h"
#include "client/group_offsets.h"

// The CSV of --export and --from-file. A line is GROUP,TOPIC,PARTITION,OFFSET, and may lack the
// group if the command names only one.

namespace paceline {

using ResetPlan = std::map<std::string, NamedOffsets>;  // By group.

Result<ResetPlan> parse_reset_plan(std::string_view csv,
                                   const std::optional<std::string>& only_group);
std::string format_reset_plan(const ResetPlan& plan, bool with_groups);

}  // namespace paceline
