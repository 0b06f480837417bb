#pragma once

#include "controller/draft.h"
#include "metadata/operator_calls.h"
#include "protocol/error_code.h"

namespace paceline {

// A rebalance or a decommission. All of its state is in the metadata, so any controller can go on
// with it. Each move is an ordinary reassignment, with the same rules for when it is safe to
// finish.

Refusable<> carry_out(Draft& draft, const StartOperationRequest& request);
Refusable<> carry_out(Draft& draft, const CancelOperationRequest& request);
void advance_operation(Draft& draft);

}  // namespace paceline
