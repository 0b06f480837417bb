#pragma once

#include "controller/draft.h"
#include "metadata/operator_calls.h"
#include "protocol/elect_leaders.h"

namespace paceline {

ElectLeadersResponse decide(Draft& draft, const ElectLeadersRequest& request);

void return_to_preferred_leaders(Draft& draft);

Refusable<> carry_out(Draft& draft, const ForceElectionRequest& request);
Refusable<> carry_out(Draft& draft, const SetDrainedRequest& request);
void relieve_drained_leaders(Draft& draft);
// Who could take over from the leader if that were drained.
std::vector<NodeId> heirs_of(const Image& image, const PartitionRecord& record);

}  // namespace paceline
