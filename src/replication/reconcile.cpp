#include "replication/reconcile.h"

namespace paceline {

std::optional<LeaderUpdate::Verdict> judge_follower(const LogOutline& leader,
                                                    const FollowerUpdate::Follow& follow) {
  const auto epoch_before_start = leader.epochs.epoch_at(leader.start - 1);
  if (follow.log_end == leader.start && follow.last_epoch == epoch_before_start)
    return std::nullopt;

  const auto shared =
      follow.last_epoch ? leader.epochs.end_of(*follow.last_epoch, leader.end) : std::nullopt;
  if (follow.log_end <= leader.start || !shared) {
    return LeaderUpdate::Verdict{follow.handle, Correction::restart, epoch_before_start,
                                 leader.start};
  }
  if (shared->epoch != follow.last_epoch || shared->end < follow.log_end) {
    return LeaderUpdate::Verdict{follow.handle, Correction::truncate, shared->epoch, shared->end};
  }
  return std::nullopt;
}

Offset truncation_point(const LogOutline& follower, EpochEnd leaders) {
  const auto own = follower.epochs.end_of(leaders.epoch, follower.end);
  if (own) return std::min(own->end, leaders.end);
  // The leader never had any epoch that we remember. The first may lie before our log's start, and
  // a cut that left it in place would draw the same verdict for ever.
  const std::vector<EpochStart>& remembered = follower.epochs.entries();
  return std::min(remembered.empty() ? follower.start : remembered.front().start, leaders.end);
}

}  // namespace paceline
