#pragma once

#include "restore/restore_plan.h"
#include "restore/workbench.h"

// What an operator can do to a stopped controller. Each may be run again after a crash.

namespace paceline {

enum class Consent : std::uint8_t { dry_run, if_safe, even_with_loss };

struct ProcedureOutcome {
  bool changed = false;
  RestorePlan plan;  // The image is empty after a reset.
  std::optional<std::string> old_log;
};

// Makes the only voter the seed of a quorum of all the voters in its settings.
Result<ProcedureOutcome> grow_quorum(const Workbench& bench, Consent consent);

// Makes this controller the seed of a quorum. Its own log counts as one more backup.
Result<ProcedureOutcome> restore_quorum(const Workbench& bench, RestoreEvidence evidence,
                                        Consent consent);

// Empties this controller, so that it can join the quorum that the others hold or are forming.
Result<ProcedureOutcome> reset_voter(const Workbench& bench, Consent consent);

}  // namespace paceline
