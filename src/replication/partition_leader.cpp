#include "replication/partition_leader.h"

#include "base/marks.h"
#include "base/ranges.h"

namespace paceline {
namespace {

// Under steady writes the high watermark would always be just ahead of a follower outside the ISR.
// It waits for one that trails by less than this, and for no longer than this.
constexpr Duration closing_window = 500ms;

}  // namespace

PartitionLeader::PartitionLeader(const Start& start)
    : self_(start.self),
      record_(start.record),
      log_(start.log),
      epoch_start_(start.log.end),
      high_watermark_(start.high_watermark),
      lag_limit_(start.lag_limit),
      ages_(start.lag_limit) {
  INVARIANT(record_.leader == self_ && in_isr(self_), "leading without being the leader");
  for (const NodeId id : record_.replicas) {
    if (id != self_)
      followers_.push_back({.id = id, .silent_since = start.now, .lacks_since = start.now});
  }
  // Followers get the whole lag time to copy what we inherited.
  ages_.note_append(log_.end, start.now);
}

PartitionLeader::Follower& PartitionLeader::follower(NodeId id) {
  const auto found = std::ranges::find(followers_, id, &Follower::id);
  INVARIANT(found != followers_.end(), "broker {} is not a follower", id);
  return *found;
}

bool PartitionLeader::in_isr(NodeId id) const { return contains(record_.isr, id); }

bool PartitionLeader::in_proposal(NodeId id) const {
  return proposal_ && std::ranges::count(proposal_->members, id, &IsrProposal::Member::id) > 0;
}

Offset PartitionLeader::safe_end(const Follower& follower) const {
  return follower.log ? follower.log->safe_end(flush_records_) : Offset{};
}

std::size_t PartitionLeader::connected_isr_size() const {
  const auto is_connected = [&](const Follower& follower) {
    return in_isr(follower.id) && !follower.silent_since && !follower.is_quiet;
  };
  return 1 + static_cast<std::size_t>(std::ranges::count_if(followers_, is_connected));
}

bool PartitionLeader::needs_ticks() const {
  return std::ranges::any_of(followers_, [&](const Follower& follower) {
    const bool behind = follower.silent_since || safe_end(follower) < log_.safe_end(flush_records_);
    return follower.awaited_until || (behind && in_isr(follower.id) && !proposal_);
  });
}

Evidence PartitionLeader::lag_of(NodeId follower, Instant now) const {
  const auto found = std::ranges::find(followers_, follower, &Follower::id);
  Evidence lag{follower};
  if (found == followers_.end()) return lag;
  if (found->log) lag.records_behind = log_.end - found->log->end;
  lag.behind_ms = lag.records_behind == 0 ? 0 : to_millis(now - found->lacks_since);
  if (found->silent_since) {
    lag.silent_ms = to_millis(now - *found->silent_since);
  } else if (lag.records_behind != 0) {
    lag.silent_ms = to_millis(now - std::max(found->last_progress, found->lacks_since));
  }
  return lag;
}

std::optional<LogProgress> PartitionLeader::log_of(NodeId follower) const {
  const auto found = std::ranges::find(followers_, follower, &Follower::id);
  return found == followers_.end() || found->silent_since ? std::nullopt : found->log;
}

void PartitionLeader::on_record(const PartitionRecord& record) {
  INVARIANT(record.leader_epoch == epoch() && record.epoch >= record_.epoch &&
                record.replicas == record_.replicas,
            "a record of another leader epoch, or an older one");
  if (record.epoch > record_.epoch) proposal_.reset();
  record_ = record;
}

void PartitionLeader::on_own_log(LogProgress log, Instant now) {
  INVARIANT(log.end >= log_.end, "a leader's log shrank from {} to {}", log_.end, log.end);
  if (log.end > log_.end) {
    ages_.note_append(log.end, now);
    for (Follower& follower : followers_) {
      if (follower.log && follower.log->end == log_.end) follower.lacks_since = now;
    }
  }
  log_ = log;
}

void PartitionLeader::on_broker(NodeId follower_id, std::optional<BrokerEpoch> epoch) {
  follower(follower_id).active_as = epoch;
}

void PartitionLeader::on_follower_attached(NodeId follower_id, BrokerEpoch process, LogProgress log,
                                           Instant now) {
  Follower& attached = follower(follower_id);
  attached = {.id = follower_id,
              .process = process,
              .active_as = attached.active_as,
              .lacks_since = attached.lacks_since,
              .chased_end = log_.end,
              .chased_since = now};
  on_follower_progress(follower_id, log, now);
}

void PartitionLeader::on_follower_progress(NodeId follower_id, LogProgress log, Instant now) {
  INVARIANT(log.end <= log_.end, "follower {} is ahead of its leader", follower_id);
  Follower& reporter = follower(follower_id);
  if (log.end < log_.end && (!reporter.log || reporter.log->end < log.end)) {
    // The times of overdue records are not kept.
    reporter.lacks_since =
        ages_.time_of(log.end).value_or(std::min(reporter.lacks_since, now - lag_limit_));
  }
  reporter.log = log;
  reporter.last_progress = now;
  if (safe_end(reporter) < reporter.chased_end) return;
  if (!in_isr(follower_id) && now - reporter.chased_since <= closing_window) {
    reporter.awaited_until = now + closing_window;
  }
  reporter.chased_end = log_.end;
  reporter.chased_since = now;
  reporter.kept_waiting = {};
}

void PartitionLeader::on_follower_detached(NodeId follower_id, Instant last_heard) {
  follower(follower_id).silent_since = last_heard;
}

void PartitionLeader::on_follower_quiet(NodeId follower_id, bool is_quiet) {
  follower(follower_id).is_quiet = is_quiet;
}

void PartitionLeader::on_follower_kept_waiting(NodeId follower_id, bool is_waiting, Instant now) {
  Follower& waiter = follower(follower_id);
  waiter.kept_waiting += now - waiter.kept_waiting_since.value_or(now);
  waiter.kept_waiting_since = is_waiting ? std::optional{now} : std::nullopt;
}

void PartitionLeader::on_follower_busy(NodeId follower_id, bool is_busy) {
  follower(follower_id).is_busy = is_busy;
}

LeaderEffects PartitionLeader::decide(Instant now) {
  for (Follower& follower : followers_) {
    if (follower.awaited_until < now || in_isr(follower.id) || !follower.is_eligible() ||
        follower.is_busy) {
      follower.awaited_until.reset();
    }
  }
  LeaderEffects effects;
  if (!proposal_) {
    const Offset overdue_end = ages_.overdue_end(now);
    proposal_ = propose_shrink(overdue_end, now);
    if (!proposal_) proposal_ = propose_expansion(overdue_end);
    effects.proposal = proposal_;
  }
  if (const Offset end = replicated_end(); end > high_watermark_) {
    high_watermark_ = end;
    effects.high_watermark_rose = true;
  }
  return effects;
}

Offset PartitionLeader::replicated_end() const {
  if (!has_min_isr()) {
    // The controller counts on this: a replica that leaves the ISR now stays electable.
    if (log_.end > high_watermark_) reached(Mark::high_watermark_frozen_below_min_isr);
    return high_watermark_;
  }
  Offset in_sync = log_.safe_end(flush_records_);
  Offset joining = in_sync;
  for (const Follower& follower : followers_) {
    if (in_isr(follower.id)) {
      in_sync = std::min(in_sync, safe_end(follower));
    } else if (in_proposal(follower.id) || follower.awaited_until) {
      joining = std::min(joining, safe_end(follower));
    }
  }
  // Until the controller answers, either ISR may be the one that it elects from. Waiting for only
  // one of them could acknowledge a write that the next leader never received.
  if (joining < in_sync) reached(Mark::joiner_held_back_high_watermark);
  return std::min(in_sync, joining);
}

bool PartitionLeader::has_lagged(Follower& follower, Offset overdue_end, Instant now) {
  // The safe end falls back when a flush comes due, but records that were committed are not lag.
  if (!follower.log ||
      std::max(safe_end(follower), std::min(follower.log->end, high_watermark_)) >= overdue_end) {
    follower.overdue_since.reset();
    return false;
  }
  const Instant overdue_since = follower.overdue_since.value_or(now);
  follower.overdue_since = overdue_since;
  if (!follower.kept_waiting_since && now - overdue_since >= follower.kept_waiting) return true;
  reached(Mark::leader_time_not_counted_as_lag);
  return false;
}

std::optional<IsrProposal> PartitionLeader::propose_shrink(Offset overdue_end, Instant now) {
  std::vector<NodeId> leavers;
  ChangeCause cause = ChangeCause::follower_lagged;
  for (Follower& follower : followers_) {
    if (!in_isr(follower.id)) {
      follower.overdue_since.reset();
    } else if (follower.silent_since && now - *follower.silent_since > lag_limit_) {
      reached(Mark::follower_evicted_for_silence);
      cause = ChangeCause::follower_silent;
      leavers.push_back(follower.id);
    } else if (has_lagged(follower, overdue_end, now)) {
      reached(Mark::follower_evicted_for_lag);
      // The records that a frozen follower lacks are overdue before its stream is given up.
      if (lag_of(follower.id, now).silent_ms > to_millis(lag_limit_) / 2)
        cause = ChangeCause::follower_silent;
      leavers.push_back(follower.id);
    }
  }
  if (leavers.empty()) return std::nullopt;
  IsrProposal proposal{.partition = record_.id, .partition_epoch = record_.epoch, .cause = cause};
  for (const NodeId id : without(record_.isr, leavers)) proposal.members.push_back({id});
  for (const NodeId id : leavers) {
    Evidence& evidence = proposal.evidence.emplace_back(lag_of(id, now));
    if (const Follower& leaver = follower(id); leaver.overdue_since) {
      // It may hold every record, and be overdue only with flushing them.
      evidence.records_behind = log_.end - safe_end(leaver);
      evidence.behind_ms = std::max(evidence.behind_ms, to_millis(lag_limit_));
    }
  }
  return proposal;
}

std::optional<IsrProposal> PartitionLeader::propose_expansion(Offset overdue_end) const {
  // A new leader's high watermark can understate what is committed, but the start of its epoch
  // cannot. And a follower that is overdue already would only be evicted again.
  const Offset needed = std::max({high_watermark_, epoch_start_, overdue_end});
  IsrProposal proposal{.partition = record_.id,
                       .partition_epoch = record_.epoch,
                       .cause = ChangeCause::follower_caught_up};
  for (const Follower& follower : followers_) {
    if (in_isr(follower.id) || !follower.is_eligible() || safe_end(follower) < needed) continue;
    if (follower.is_busy && has_min_isr()) {
      reached(Mark::admission_waited_for_other_partitions);
    } else {
      proposal.members.push_back({follower.id, follower.process});
    }
  }
  if (proposal.members.empty()) return std::nullopt;
  for (const NodeId id : record_.isr) proposal.members.push_back({id});
  return proposal;
}

}  // namespace paceline
