#pragma once

#include "cli/operator_session.h"

namespace paceline {

// `paceline cluster wait` and `paceline cluster cancel`.
struct WaitOptions : OperatorOptions {};
struct CancelOptions : OperatorOptions {};

Result<int> run_command(EpollLoop& loop, const WaitOptions& options);
Result<> run_command(EpollLoop& loop, const CancelOptions& options);

// Shows the progress of the operation that began then, until it is over. It gives the exit status.
// What is `known` already makes the first line.
Result<int> follow_operation(OperatorSession& session, Timestamp started_at,
                             const ClusterStatus* known = nullptr);

}  // namespace paceline
