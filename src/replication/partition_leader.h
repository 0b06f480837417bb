#pragma once

#include "replication/append_ages.h"
#include "replication/reports.h"

namespace paceline {

// How far a replica has got.
struct LogProgress {
  Offset end{};
  Offset flushed_end{};
  Offset start{};

  // How much of the log counts towards a commit, given the topic's flush.messages.
  Offset safe_end(std::int64_t flush_records) const {
    return end - flushed_end >= flush_records ? flushed_end : end;
  }
};

struct LeaderEffects {
  bool high_watermark_rose = false;
  std::optional<IsrProposal> proposal;
};

// The leader's side of ISR replication, for one partition and one leader epoch: it decides what is
// committed, and who should be in sync. Report events to it, then call `decide`. Its clock should
// stand still while the leader does.
class PartitionLeader {
 public:
  struct Start {
    NodeId self;
    PartitionRecord record;
    LogProgress log;
    Offset high_watermark;
    Duration lag_limit;
    Instant now;
  };
  explicit PartitionLeader(const Start& start);

  const PartitionRecord& record() const { return record_; }
  LeaderEpoch epoch() const { return record_.leader_epoch; }
  Offset high_watermark() const { return high_watermark_; }
  bool has_min_isr() const { return std::ssize(record_.isr) >= record_.min_isr; }
  std::size_t connected_isr_size() const;

  // Until then, the previous leader may have committed more than our high watermark shows.
  bool knows_all_that_is_committed() const { return high_watermark_ >= epoch_start_; }

  // Whether time alone can change a decision. If not, the partition costs nothing while idle.
  bool needs_ticks() const;

  // How far behind a follower is. Nothing is decided by this.
  Evidence lag_of(NodeId follower, Instant now) const;

  // The log of a follower that is attached.
  std::optional<LogProgress> log_of(NodeId follower) const;

  void on_record(const PartitionRecord& record);
  void on_flush_records(std::int64_t flush_records) { flush_records_ = flush_records; }
  void on_own_log(LogProgress log, Instant now);

  // `epoch` is that of the broker's registration while it may join the ISR, and otherwise empty.
  void on_broker(NodeId follower, std::optional<BrokerEpoch> epoch);

  // The follower's log has been checked and is a prefix of ours.
  void on_follower_attached(NodeId follower, BrokerEpoch process, LogProgress log, Instant now);
  void on_follower_progress(NodeId follower, LogProgress log, Instant now);
  void on_follower_detached(NodeId follower, Instant last_heard);

  // These three last until they are taken back, or the follower attaches again.

  // It is attached, but has stopped answering.
  void on_follower_quiet(NodeId follower, bool is_quiet);

  // The leader has not managed to read what it needs next. That time is not the follower's lag.
  void on_follower_kept_waiting(NodeId follower, bool is_waiting, Instant now);

  // Its broker is still catching up on other partitions, and would be slow to confirm this one's.
  void on_follower_busy(NodeId follower, bool is_busy);

  LeaderEffects decide(Instant now);

 private:
  struct Follower {
    NodeId id;
    std::optional<LogProgress> log;  // Empty until it attaches in this epoch.
    BrokerEpoch process{};           // Whose log that is.
    std::optional<BrokerEpoch> active_as;
    std::optional<Instant> silent_since;  // Set while it is detached.
    bool is_quiet = false;
    bool is_busy = false;

    // The leader's own share of the lag, since the follower last caught up.
    Duration kept_waiting{};
    std::optional<Instant> kept_waiting_since;
    std::optional<Instant> overdue_since;
    Instant last_progress;
    Instant lacks_since;  // When the first record that it lacks was appended, if there is one.

    // Outside the ISR: our log end at a recent moment, and until when the high watermark waits.
    Offset chased_end{};
    Instant chased_since;
    std::optional<Instant> awaited_until;

    bool is_eligible() const { return !silent_since && active_as == process; }
  };

  Follower& follower(NodeId id);
  bool in_isr(NodeId id) const;
  bool in_proposal(NodeId id) const;
  Offset safe_end(const Follower& follower) const;

  Offset replicated_end() const;
  bool has_lagged(Follower& follower, Offset overdue_end, Instant now);
  std::optional<IsrProposal> propose_shrink(Offset overdue_end, Instant now);
  std::optional<IsrProposal> propose_expansion(Offset overdue_end) const;

  NodeId self_;
  PartitionRecord record_;
  std::optional<IsrProposal> proposal_;  // Open until the partition epoch rises.
  std::vector<Follower> followers_;
  LogProgress log_;
  Offset epoch_start_;
  Offset high_watermark_;  // Never falls.
  std::int64_t flush_records_ = INT64_MAX;
  Duration lag_limit_;
  AppendAges ages_;
};

}  // namespace paceline
