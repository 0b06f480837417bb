#pragma once

#include "restore/restore_files.h"
#include "restore/workbench.h"

namespace paceline {

// Recovers each log of a stopped broker as a start would, and says what it then holds.
Result<BrokerSurvey> survey_broker(const Workbench& bench);

}  // namespace paceline
