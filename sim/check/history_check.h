#pragma once

#include <functional>

#include "base/result.h"
#include "base/time.h"
#include "metadata/image.h"

namespace paceline::sim {

// What the simulator knows for itself, and holds the causes in the history against.
struct HistoryFacts {
  Duration lag_limit{};
  Duration session_timeout{};
  // Whether one process has been that broker since the earlier image, and was never asked to stop.
  std::function<bool(NodeId)> has_run_throughout = [](NodeId /*broker*/) { return false; };
};

// The later image's history must continue the earlier one's, and lead from each partition's earlier
// leader and ISR to its later ones, by steps that fit their causes.
Result<> check_history_between(const Image& before, const Image& after, const HistoryFacts& facts);

}  // namespace paceline::sim
