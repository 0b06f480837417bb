#pragma once

#include <map>

#include "quorum/raft_messages.h"

namespace paceline {

// What a voter with an empty log may become, given what the others report, or nothing if it must
// wait for more of them.
//
// There is no format step, so a wiped disk looks like a first start. A cluster therefore forms only
// when every voter is empty, and records their disks. Any other disk has forgotten promises made
// under its node's name, and may not vote until it has caught up.
//
// One voter may bring a `seed`: metadata that an operator has given it. The others must then be
// empty, so that an earlier quorum cannot be running on them.
std::optional<VoterState> decide_formation(NodeId self, Uuid disk, std::size_t voter_count,
                                           std::map<NodeId, VoterStatus> others,
                                           const std::optional<QuorumOrigin>& seed = {});

// Whether that voter holds the log of a quorum with another origin.
bool is_of_another_quorum(const VoterStatus& status, const std::optional<QuorumOrigin>& origin);

inline std::int64_t first_index_of(const std::optional<QuorumOrigin>& origin) {
  return origin ? origin->index : 0;
}

}  // namespace paceline
