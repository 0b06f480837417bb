#pragma once

#include "shard/enlistment.h"
#include "shard/replica.h"

namespace paceline {

enum class Acks : std::int16_t { all = -1, none = 0, leader = 1 };

struct Append {
  Batch batch;
  Acks acks;
  Duration timeout;
  std::optional<Enlistment> transaction;  // Set exactly if the batch is transactional.
};

struct Appended {
  Offset base_offset;
  std::optional<Timestamp> log_append_time;
  Offset log_start;
};

using AppendResult = std::expected<Appended, BatchRefusal>;

// A replica's time as leader, for one leader epoch. It takes writes, carries out what
// PartitionLeader decides, and answers each write when that is safe.
class Leadership {
 public:
  Leadership(ShardContext& context, Replica& replica, const PartitionRecord& record);

  const PartitionLeader& state() const { return leader_; }

  // All that arrives in one turn is written together at its end.
  void append(Append request, Callback<AppendResult> done);
  // At once, so that whatever comes next finds the transaction ended.
  void append_marker(const Marker& marker, Callback<AppendResult> done);

  // For a coordinator, which alone writes to its partition and watches the high watermark itself.
  Result<> append_own(Batch batch);
  bool can_commit() const { return check_min_isr(Acks::all) && !replica_.directory().is_full(); }

  void on_record(const PartitionRecord& record);
  void on_own_log();
  void on_brokers_changed();
  void on_follower_attached(NodeId follower, BrokerEpoch process, LogProgress log, bool is_busy);
  void on_follower_progress(NodeId follower, LogProgress log);
  void on_follower_detached(NodeId follower, Instant last_heard);  // By the attentive clock.
  void on_follower_quiet(NodeId follower, bool is_quiet);
  void on_follower_kept_waiting(NodeId follower, bool is_waiting);
  void on_follower_no_longer_busy(NodeId follower);

  // Fails every write that is waiting: it may survive or not, and only the next leader knows.
  void resign();

 private:
  struct Write {
    Batch batch;
    Acks acks;
    Instant deadline;
    Callback<AppendResult> done;
    bool has_own_epoch = false;  // Its transaction does, so the sequence starts afresh with that.
  };
  struct Waiter {
    Offset end;
    Appended answer;
    Instant deadline;
    Callback<AppendResult> done;
  };
  using Waiters = std::vector<Waiter>;  // In order of `end`.

  void write_pending();
  Refusable<Waiter> stage(Write& write);
  Refusable<> check_min_isr(Acks acks) const;
  void decide();
  void explain(const IsrProposal& proposal) const;
  static void answer_up_to(Waiters& waiters, Offset end);
  void on_tick();
  Instant now() const { return context_.attentive.now(); }

  ShardContext& context_;
  Replica& replica_;
  PartitionLeader leader_;
  std::vector<Write> pending_;
  Waiters awaiting_commit_;
  Waiters awaiting_own_log_;  // acks=1, which waits only if the topic asks for a flush.
  Offset awaited_at_last_tick_{};
  std::size_t isr_size_ = 1;
  Instant peer_may_mend_until_;
  EndOfTurn write_soon_;
  EndOfTurn release_soon_;
  Timer tick_;
};

}  // namespace paceline
