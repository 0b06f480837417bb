#pragma once

#include <map>

#include "restore/restore_files.h"

namespace paceline {

using LogCopies = std::map<NodeId, const SurveyedLog*>;

// Records that a replica holds or once held, and that the chosen log lacks.
struct LogSacrifice {
  NodeId broker;
  Offset from;
  Offset end;
  bool was_committed;  // Otherwise nothing shows whether they were.
};

struct LogChoice {
  std::vector<NodeId> whole;  // Those that hold all of the chosen log.
  std::vector<LogSacrifice> sacrifices;
};

// Chooses a partition's history with no ISR to go by. The newest epoch alone is not enough: its
// leader may have written one record and died, while the others went on to commit older ones. So
// the best log is first one that has all that any replica knows to be committed, then one that has
// all that enough replicas hold to have committed it, and only then the newest and longest.
//
// `copies` is not empty. `unseen` replicas could not be surveyed, and may hold anything.
LogChoice choose_log(const LogCopies& copies, std::size_t unseen, std::int32_t min_isr);

}  // namespace paceline
