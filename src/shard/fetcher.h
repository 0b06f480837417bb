#pragma once

#include "io/dialer.h"
#include "shard/replica.h"

namespace paceline {

// The follower's end of a replication stream: every partition of this shard that one shard of one
// leader process leads.
class Fetcher final : private DialerHandler {
 public:
  struct Source {
    NodeId broker;
    BrokerEpoch process;
    std::size_t shard;

    friend auto operator<=>(const Source&, const Source&) = default;
  };

  // `serial` is shared by the shard's fetchers, and numbers their connections.
  Fetcher(ShardContext& context, ReplicaOwner& owner, Source source, std::int64_t& serial);
  ~Fetcher() override;

  // Until the replica's role ends.
  void follow(Replica& replica);
  bool is_idle() const { return follows_.empty(); }

  void on_pulse();
  bool has_lost_its_leader() const;

 private:
  struct Follow final : ReplicaObserver {
    Follow(Fetcher& owner, Replica& followed) : fetcher(owner), replica(followed) {}
    void on_replica_event(ReplicaEvent event) override;

    Fetcher& fetcher;
    Replica& replica;
    LeaderEpoch leader_epoch{};
    std::optional<std::int64_t> handle;  // Set while the leader knows about it.
    bool has_news = false;
    bool got_damage = false;
  };

  Hello introduce() override;
  Result<> on_open(const HelloReply& reply) override;
  Result<> on_message(const Bytes& frame) override;
  void on_down(const Error& reason) override;

  Result<> on_update(const LeaderUpdate& update);
  void correct_some();
  bool prepare_for(Follow& follow, const LeaderUpdate::Feed& feed);
  void store(Follow& follow, const LeaderUpdate::Feed& feed);
  Result<> stage(Follow& follow, Bytes& records);
  void announce(Follow& follow);
  void announce_all();
  void withdraw(Follow& follow);
  void send();

  ShardContext& context_;
  ReplicaOwner& owner_;
  Source source_;
  std::int64_t& serial_;
  Dialer dialer_;

  std::map<PartitionId, Follow> follows_;
  std::map<std::int64_t, Follow*> by_handle_;
  std::int64_t next_handle_ = 0;
  std::map<std::int64_t, LeaderUpdate::Verdict> verdicts_;  // Still to be carried out, by handle.

  FollowerUpdate outgoing_;
  std::vector<std::int64_t> with_news_;
  bool complained_ = false;
  bool was_open_ = false;

  Duration patience_;
  Instant last_received_;
  Instant last_message_;
  Instant last_contact_;  // By the attentive clock.

  EndOfTurn send_soon_;
  Timer correct_more_;
  Timer retry_;
};

}  // namespace paceline
