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
std::optional<VoterState> decide_formation(NodeId self, Uuid disk, std::size_t voter_count,
                                           const std::map<NodeId, VoterStatus>& others);

}  // namespace paceline
