#pragma once

#include <memory>

#include "quorum/quorum_log.h"

struct raft;
struct raft_event;
struct raft_message;
struct raft_update;

namespace paceline {

struct RaftEffects {
  bool voter_changed = false;  // No message may leave until the term and vote are on disk.
  std::optional<std::int64_t> entries_changed_from;
  bool snapshot_changed = false;
  std::vector<std::pair<NodeId, RaftMessage>> messages;
};

// cowsql/raft's step function, and the only code that includes its header. It keeps `log` up to
// date in memory, and does no I/O.
class RaftCore {
 public:
  // All of `log` must be on disk.
  RaftCore(NodeId self, QuorumLog& log, Duration heartbeat, Duration election_timeout,
           std::uint32_t seed, Instant now);
  ~RaftCore();

  // Makes `log` the first state of a cluster. It is the same on every founder.
  static void bootstrap(QuorumLog& log);

  bool is_leader() const;
  std::optional<NodeId> leader() const;
  std::int64_t commit_index() const;
  std::int64_t stored_index() const;
  bool is_installing() const { return installing_; }

  void set_election_timeout(Duration timeout);

  void tick(Instant now);
  void receive(NodeId from, RaftMessage message, Instant now);
  std::optional<std::int64_t> submit(EntryKind kind, const Bytes& data, Instant now);
  void on_entries_stored(std::int64_t through, Instant now);
  void on_snapshot_stored(Instant now);
  void take_snapshot(std::int64_t index, Bytes data, std::int64_t trailing, Instant now);

  RaftEffects take_effects() { return std::exchange(effects_, {}); }

 private:
  void start(Instant now);
  void step(raft_event& event, Instant now);
  void absorb(const raft_update& update);
  RaftMessage translate(const raft_message& message) const;
  void deliver(NodeId from, raft_message& message, Instant now);
  void receive_append(NodeId from, AppendRequest request, Instant now);
  void receive_append_reply(NodeId from, AppendReply reply, Instant now);
  void receive_install(NodeId from, const InstallRequest& request, Instant now);
  void neutralise_reply_if_stale(std::int64_t request_term);
  void correct_term_of_refusal();

  QuorumLog& log_;
  std::unique_ptr<raft> raft_;
  RaftEffects effects_;
  bool installing_ = false;
};

}  // namespace paceline
