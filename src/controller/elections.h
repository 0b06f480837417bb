#pragma once

#include "controller/draft.h"
#include "protocol/elect_leaders.h"

namespace paceline {

ElectLeadersResponse decide(Draft& draft, const ElectLeadersRequest& request);

void return_to_preferred_leaders(Draft& draft);

}  // namespace paceline
