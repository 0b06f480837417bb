#pragma once

#include <deque>
#include <set>

#include "io/channel.h"
#include "io/peer_message.h"
#include "shard/replica_table.h"

namespace paceline {

// The leader's end of a replication stream. It sends each append as soon as it is written, without
// waiting for the follower to confirm the one before.
class Feeder final : private ChannelHandler {
 public:
  // `on_end` destroys the feeder.
  Feeder(ShardContext& context, const ReplicaTable& replicas, Hello hello,
         std::unique_ptr<Socket> socket, Task on_end);
  ~Feeder() override;

  const Hello& hello() const { return hello_; }

  // The partition has a new record, for which a follow may have been waiting.
  void on_role(PartitionId id);

  // Tells every partition that its follower has gone. Call it before destroying a live feeder.
  void detach_all();

 private:
  struct Subscription final : ReplicaObserver {
    Subscription(Feeder& owner, const FollowerUpdate::Follow& request)
        : feeder(owner), follow(request) {}
    void on_replica_event(ReplicaEvent event) override;

    Feeder& feeder;
    FollowerUpdate::Follow follow;
    Replica* replica = nullptr;  // Set while attached.
    bool spent = false;          // The follower will follow again, under a new handle.
    Offset sent_end{};
    Offset sent_high_watermark{-1};
    bool queued = false;
    bool noted_for_high_watermark = false;
    bool reading = false;
    bool kept_waiting = false;

    // Bytes sent beyond what a throttle allows.
    double debt = 0;
    Instant debt_reckoned_at;
    bool is_throttled = false;
  };

  void on_frame(Bytes frame) override;
  void on_close(const Error& reason) override;
  void on_drained() override;

  Result<> on_update(const FollowerUpdate& update);
  void follow(const FollowerUpdate::Follow& request);
  void unfollow(std::int64_t handle);
  void try_attach(Subscription& subscription);
  void detach(Subscription& subscription);
  void correct(Subscription& subscription, const LeaderUpdate::Verdict& verdict);
  Subscription* attached(std::int64_t handle);

  void enqueue(Subscription& subscription);
  void note_high_watermark(Subscription& subscription);
  void pump();
  std::size_t allowance_of(Subscription& subscription);
  void feed(Subscription& subscription);
  void on_read(std::int64_t handle, Result<LogSlice> slice);
  void add_feed(Subscription& subscription, Payload records);
  void send();
  void on_silence_check();
  void set_quiet(bool is_quiet);
  void keep_waiting(Subscription& subscription, bool is_waiting) const;
  void admit_follower();

  ShardContext& context_;
  const ReplicaTable& replicas_;
  Hello hello_;
  Task on_end_;
  Channel channel_;

  std::map<std::int64_t, Subscription> subscriptions_;  // By handle.
  std::map<PartitionId, std::int64_t> handles_;

  // Handles with records to send. A follower's catching up must not delay commits.
  std::deque<std::int64_t> in_sync_queue_;
  std::deque<std::int64_t> catch_up_queue_;
  std::vector<std::int64_t> high_watermark_only_;
  std::vector<std::int64_t> postponed_;  // After a failed read, or by a throttle.
  std::size_t reads_in_flight_ = 0;
  CatchUpPacer pacer_;

  // By the attentive clock.
  Instant opened_;
  Instant last_heard_;
  bool awaits_answer_ = false;  // To a keepalive.
  bool is_quiet_ = false;

  // A follower that returns joins no ISR until it has been sent the backlog of every partition, or
  // for the lag time. It would be slow to confirm new writes meanwhile.
  bool has_backlog_ = true;
  std::set<PartitionId> being_corrected_;  // Their backlog shows only when they follow again.

  LeaderUpdate outgoing_;
  std::size_t outgoing_bytes_ = 0;

  EndOfTurn pump_soon_;
  Timer send_high_watermarks_;
  Timer resume_postponed_;
  Timer resume_catch_up_;
  Timer silence_check_;
  Lifetime lifetime_;
};

}  // namespace paceline
