#pragma once

#include "restore/carried_files.h"

namespace paceline {

struct RestoreEvidence {
  std::vector<Backup> backups;  // The newest is used. There need be none.
  std::vector<BrokerSurvey> surveys;
  std::vector<Uuid> left_out;  // Topics that the operator knows to have been deleted.
};

struct RestorePlan {
  Image image;
  std::vector<std::string> notes;
  std::vector<std::string> risks;  // Each is a way in which acknowledged records may be lost.
};

// Metadata for a new quorum. A backup gives the settings. Which partitions there are, where, and
// who may lead them is taken from what the brokers hold, since all of that may have changed since.
Result<RestorePlan> plan_restore(const RestoreEvidence& evidence, Timestamp now);

}  // namespace paceline
