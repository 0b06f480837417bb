#pragma once

#include "base/logger.h"
#include "protocol/describe_quorum.h"
#include "quorum/quorum_file.h"
#include "quorum/raft_core.h"
#include "quorum/voter_links.h"

namespace paceline {

// The state machine that the quorum replicates. None of these may call back into the quorum.
class QuorumHandler {
 public:
  virtual ~QuorumHandler() = default;
  virtual std::optional<std::string> cluster_id() const = 0;
  virtual void on_commit(MetadataIndex index, const Bytes& command) = 0;
  virtual void on_snapshot(const Bytes& state) = 0;
  virtual Bytes take_snapshot() = 0;

  // Leadership begins only once every earlier entry has been applied.
  virtual void on_leadership(bool leads) = 0;
  virtual void on_failure(const Error& reason) = 0;
};

// One controller's part in the Raft quorum: it gives RaftCore a disk, a network and a clock.
class Quorum final : private VoterLinksHandler {
 public:
  Quorum(Loop& loop, Disk& disk, Logger& logger, const NodeSettings& settings, Connector connector,
         Random& random, QuorumHandler& handler);

  Result<> start();
  void accept(const Hello& hello, std::unique_ptr<Socket> socket);

  // Only while leading. It is committed, or else leadership ends.
  void propose(const Bytes& command);

  // Whether it has applied all that was committed when it started. Until then, what the handler
  // holds may be far older than what it held before a restart.
  bool has_caught_up() const { return has_caught_up_; }

  // Only while leading. Log ends are exclusive, as Kafka's are.
  DescribeQuorumResponse::Topic::Partition describe() const;

 private:
  std::optional<std::string> cluster_id() const override { return handler_.cluster_id(); }
  VoterStatus own_status() const override;
  void on_status(NodeId from, const VoterStatus& status) override;
  void on_raft_message(NodeId from, RaftMessage message) override;
  void on_misconfigured(const Error& reason) override { handler_.on_failure(reason); }

  std::size_t voter_count() const { return std::max<std::size_t>(settings_.voters.size(), 1); }
  bool is_voter(NodeId node) const;
  Result<> check_voters() const;
  void on_other_quorum(NodeId voter, const VoterStatus& status);
  void explain_wait();
  void try_forming();
  void start_core();
  void tick();
  Duration election_timeout();

  void after_step();
  void collect_effects();
  void apply_committed();
  void track_leadership();
  void track_catching_up();
  void earn_vote(const AppendRequest& request);

  bool has_unsaved() const { return voter_unsaved_ || snapshot_unsaved_ || unsaved_from_; }
  void save();
  void write();
  void on_saved(const Result<>& saved);

  Loop& loop_;
  Logger& logger_;
  const NodeSettings& settings_;
  Connector connector_;
  Random& random_;
  QuorumHandler& handler_;
  const Duration normal_election_timeout_;
  const std::int64_t snapshot_interval_;

  QuorumLog log_;
  std::shared_ptr<QuorumFile> file_;
  std::optional<VoterLinks> links_;
  std::map<NodeId, VoterStatus> statuses_;
  std::map<NodeId, QuorumMember> followers_;  // As they last answered. Only for showing.
  std::optional<RaftCore> core_;              // Empty until the cluster has formed.
  bool wants_new_core_ = false;

  std::int64_t applied_ = 0;
  struct CommitHeard {
    std::int64_t term;
    std::int64_t index;
  };
  std::optional<CommitHeard> commit_heard_;  // The first that the latest leader told us of.
  bool has_caught_up_ = false;
  struct Reign {
    std::int64_t term;
    std::int64_t barrier;
    bool announced = false;
  };
  std::optional<Reign> reign_;
  std::optional<Instant> hurried_since_;

  // What the disk lacks, and what the write in flight holds.
  bool voter_unsaved_ = false;
  bool snapshot_unsaved_ = false;
  std::optional<std::int64_t> unsaved_from_;
  struct Write {
    bool has_voter_change;
    std::int64_t through;
    std::shared_ptr<const QuorumLogRecord> record;
    bool has_waited = false;
  };
  std::optional<Write> writing_;
  std::vector<std::pair<NodeId, RaftMessage>> held_messages_;

  Timer tick_;
  Timer write_again_;
  Timer explain_wait_;
  Lifetime lifetime_;
};

}  // namespace paceline
