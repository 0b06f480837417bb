#pragma once

#include "replication/epoch_history.h"
#include "replication/stream.h"

// How a follower's log is brought into line with its leader's. Only epochs decide: a follower's own
// high watermark can trail what is committed, so cutting to it would lose acknowledged records.

namespace paceline {

struct LogOutline {
  Offset start;
  Offset end;
  const EpochHistory& epochs;
};

// On the leader: what the follower must do first, or nothing if its log is a prefix of ours.
std::optional<LeaderUpdate::Verdict> judge_follower(const LogOutline& leader,
                                                    const FollowerUpdate::Follow& follow);

// On the follower: where to cut after a `truncate` verdict. It then follows again, since more
// rounds are needed when the two logs hold different epochs.
Offset truncation_point(const LogOutline& follower, EpochEnd leaders);

}  // namespace paceline
