#include "quorum/raft_core.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

// One of three voters, whose disk finishes each write before the next message.
struct RaftVoter {
  static constexpr Duration election_timeout = 1s;

  explicit RaftVoter(NodeId self, std::int64_t term = 1) {
    log.voter.founders = {{b1}, {b2}, {b3}};
    log.voter.term = term;
    RaftCore::bootstrap(log);
    core.emplace(self, log, 100ms, election_timeout, 1, now);
  }

  void receive(NodeId from, RaftMessage message) {
    core->receive(from, std::move(message), now);
    core->on_snapshot_stored(now);
    core->on_entries_stored(log.last_index(), now);
  }
  std::vector<RaftMessage> sent_to(NodeId peer) {
    std::vector<RaftMessage> sent;
    for (const auto& [to, message] : core->take_effects().messages) {
      if (to == peer) sent.push_back(message);
    }
    return sent;
  }

  Instant now{1h};
  QuorumLog log;
  std::optional<RaftCore> core;
};

// Each of these shows a fault of the library that RaftCore makes up for.
struct RaftGuards : testing::Test {
  // Entry 1 is of term 1, and all later ones are of `term`.
  AppendReply append(std::int64_t term, std::int64_t previous, std::size_t count,
                     std::int64_t commit) {
    AppendRequest request{.term = term,
                          .previous_index = previous,
                          .previous_term = previous == 1 ? 1 : term,
                          .commit_index = commit};
    request.entries.assign(count, {term, EntryKind::command, bytes_of("command")});
    follower.receive(b1, {.append_request = request});
    const std::vector<RaftMessage> replies = follower.sent_to(b1);
    return replies.at(replies.size() - 1).append_reply.value();
  }

  RaftVoter follower{b2};
};

TEST_F(RaftGuards, AReplyToAnOlderTermClaimsNoProgress) {
  const MarkWatch neutralised{Mark::quorum_stale_reply_neutralised};
  append(3, 1, 4, 1);
  const AppendReply reply = append(2, 1, 1, 1);
  EXPECT_EQ(reply.term, 3);
  EXPECT_EQ(reply.last_index, 0);
  EXPECT_TRUE(neutralised.reached());
}

TEST_F(RaftGuards, AnAppendThatStopsShortOfTheCommitIndexLeavesItAlone) {
  const MarkWatch capped{Mark::quorum_commit_capped};
  append(2, 1, 4, 1);
  append(2, 5, 0, 3);
  ASSERT_EQ(follower.core->commit_index(), 3);
  append(2, 1, 0, 5);
  EXPECT_EQ(follower.core->commit_index(), 3);
  EXPECT_TRUE(capped.reached());
}

TEST_F(RaftGuards, ADelayedRejectionDoesNotSendTheLeaderBack) {
  RaftVoter leader{b1};
  const auto converse = [&] {
    for (int round = 0; round < 10; ++round) {
      for (const RaftMessage& message : leader.sent_to(b2)) follower.receive(b1, message);
      for (const RaftMessage& message : follower.sent_to(b1)) leader.receive(b2, message);
    }
  };
  leader.core->tick(leader.now += 2 * RaftVoter::election_timeout);
  converse();
  for (int i = 0; i < 3; ++i) {
    ASSERT_TRUE(leader.core->submit(EntryKind::command, bytes_of("command"), leader.now));
    converse();
  }
  const std::int64_t matched = leader.log.last_index();
  ASSERT_EQ(leader.core->commit_index(), matched);

  const MarkWatch dropped{Mark::quorum_stale_rejection_dropped};
  leader.receive(b2, {.append_reply = AppendReply{
                          .term = leader.log.voter.term, .rejected = matched, .last_index = 1}});
  leader.core->tick(leader.now += 200ms);
  const std::vector<RaftMessage> sent = leader.sent_to(b2);
  ASSERT_FALSE(sent.empty());
  for (const RaftMessage& message : sent) {
    EXPECT_EQ(message.append_request.value().previous_index, matched);
  }
  EXPECT_TRUE(dropped.reached());
}

TEST_F(RaftGuards, TwoVotersElectTheBetterLogThoughItsTermIsFarBehind) {
  append(2, 1, 4, 1);
  RaftVoter shorter{b3, 9};
  for (int timeouts = 0; timeouts < 5 && !follower.core->is_leader(); ++timeouts) {
    follower.core->tick(follower.now += 2 * RaftVoter::election_timeout);
    for (int round = 0; round < 3; ++round) {
      for (const RaftMessage& message : follower.sent_to(b3)) shorter.receive(b2, message);
      for (const RaftMessage& message : shorter.sent_to(b2)) follower.receive(b3, message);
    }
  }
  EXPECT_TRUE(follower.core->is_leader());
}

TEST_F(RaftGuards, AnAppendThatStartsInsideTheSnapshotIsAccepted) {
  const MarkWatch trimmed{Mark::quorum_append_trimmed_to_snapshot};
  follower.receive(
      b1, {.install_request = InstallRequest{.term = 2, .snapshot = {5, 2, bytes_of("image")}}});
  ASSERT_EQ(follower.log.snapshot_index(), 5);
  const AppendReply reply = append(2, 2, 5, 5);
  EXPECT_EQ(reply.rejected, 0);
  EXPECT_EQ(reply.last_index, 7);
  EXPECT_TRUE(trimmed.reached());
}

}  // namespace
}  // namespace paceline
