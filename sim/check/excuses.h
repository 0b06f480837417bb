#pragma once

#include <map>
#include <vector>

#include "base/time.h"
#include "base/types.h"

namespace paceline::sim {

// The only grounds on which a topic may lose a committed record. They come from what the simulator
// asked for and did, never from what a node says happened. Killing a process is not among them.
struct Excuses {
  bool unclean_election = false;
  bool retention = false;
  bool flushes_every_write = false;
  bool forgets_producers = false;  // It covers duplicates and their order, and never a loss.

  // The lowest ever asked for, since a request whose answer was lost may take effect at any time.
  std::size_t min_isr = 1;

  std::vector<std::vector<NodeId>> replicas;  // By partition.
  std::map<NodeId, Instant> last_cache_loss;  // A power cut, or a sync that dropped its pages.
  std::map<NodeId, Instant> last_wipe;

  bool allow_loss(std::int32_t partition, Instant written_at) const;
  bool allow_any_loss(std::int32_t partition) const { return allow_loss(partition, Instant{}); }
};

}  // namespace paceline::sim
