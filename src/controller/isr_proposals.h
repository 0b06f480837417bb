#pragma once

#include "controller/draft.h"
#include "replication/reports.h"

namespace paceline {

// A proposal built on the partition's present record always raises its epoch, accepted or not. Any
// other has been overtaken already, and is ignored.
void decide_isr_proposal(Draft& draft, NodeId sender, const IsrProposal& proposal);

}  // namespace paceline
