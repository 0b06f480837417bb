#include "replication/partition_leader.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

// Broker 1 leads three replicas with a min ISR of 2. Each step is followed by a decision.
class Leading {
 public:
  static constexpr Duration lag_limit = 30s;
  static constexpr BrokerEpoch process{1};

  explicit Leading(Nodes isr, Offset inherited = {}, Offset high_watermark = {})
      : log_{inherited, inherited},
        leader_({.self = b1,
                 .record =
                     {.replicas = {b1, b2, b3}, .isr = std::move(isr), .leader = b1, .min_isr = 2},
                 .log = log_,
                 .high_watermark = high_watermark,
                 .lag_limit = lag_limit,
                 .now = now_}) {
    for (const NodeId id : {b2, b3}) leader_.on_broker(id, process);
  }

  PartitionLeader* operator->() { return &leader_; }
  Offset committed() const { return leader_.high_watermark(); }
  // The members of each proposal so far.
  const std::vector<Nodes>& proposals() const { return proposals_; }
  ChangeCause latest_cause() const { return latest_cause_; }

  void append(std::int64_t records) {
    log_.end = log_.end + records;
    leader_.on_own_log(log_, now_);
    decide();
  }
  void flush() {
    log_.flushed_end = log_.end;
    append(0);
  }
  void attach(NodeId id, Offset end = {}) {
    leader_.on_follower_attached(id, process, {end}, now_);
    decide();
  }
  void copied(NodeId id, Offset end, Offset flushed_end = {}) {
    leader_.on_follower_progress(id, {end, flushed_end}, now_);
    decide();
  }
  void detach(NodeId id) {
    leader_.on_follower_detached(id, now_);
    decide();
  }
  void wait(Duration duration) {
    now_ += duration;
    decide();
  }
  void keep_waiting(NodeId id, bool is_waiting) {
    leader_.on_follower_kept_waiting(id, is_waiting, now_);
  }
  void controller_sets_isr(Nodes isr) {
    PartitionRecord record = leader_.record();
    record.isr = std::move(isr);
    record.epoch = successor(record.epoch);
    leader_.on_record(record);
    decide();
  }

 private:
  void decide() {
    const auto proposal = leader_.decide(now_).proposal;
    if (!proposal) return;
    latest_cause_ = proposal->cause;
    Nodes& members = proposals_.emplace_back();
    for (const IsrProposal::Member& member : proposal->members) members.push_back(member.id);
    std::ranges::sort(members);
  }

  Instant now_{1h};
  LogProgress log_;
  PartitionLeader leader_;
  std::vector<Nodes> proposals_;
  ChangeCause latest_cause_{};
};

using Proposals = std::vector<Nodes>;

// With both followers attached to an empty log.
Leading leading_with(Nodes isr) {
  Leading s{std::move(isr)};
  s.attach(b2);
  s.attach(b3);
  return s;
}

TEST(PartitionLeader, AWriteWaitsForTheWholeIsrAndNotJustTheMinimum) {
  Leading s = leading_with({b1, b2, b3});
  s.append(10);
  s.copied(b2, 10_at);
  EXPECT_EQ(s.committed(), 0_at);
  s.copied(b3, 4_at);
  EXPECT_EQ(s.committed(), 4_at);
}

TEST(PartitionLeader, NothingIsCommittedBelowMinIsrUntilTheControllerConfirmsAJoiner) {
  const MarkWatch frozen{Mark::high_watermark_frozen_below_min_isr};
  Leading s{{b1}};
  s.append(10);
  s.attach(b2, 10_at);
  EXPECT_EQ(s.proposals(), (Proposals{{b1, b2}}));
  EXPECT_EQ(s.committed(), 0_at);
  EXPECT_TRUE(frozen.reached());
  s.controller_sets_isr({b1, b2});
  EXPECT_EQ(s.committed(), 10_at);
}

TEST(PartitionLeader, AWriteWaitsForAProposedJoinerHoweverLongTheControllerTakes) {
  const MarkWatch held_back{Mark::joiner_held_back_high_watermark};
  Leading s = leading_with({b1, b2});
  s.append(10);
  s.copied(b2, 10_at);
  s.detach(b3);
  s.wait(1h);
  EXPECT_EQ(s.proposals(), (Proposals{{b1, b2, b3}}));
  EXPECT_EQ(s.committed(), 0_at);
  EXPECT_TRUE(held_back.reached());
  s.controller_sets_isr({b1, b2});
  EXPECT_EQ(s.committed(), 10_at);
}

TEST(PartitionLeader, AWriteWaitsForALaggardUntilItsEvictionIsConfirmed) {
  const MarkWatch lagged{Mark::follower_evicted_for_lag};
  Leading s = leading_with({b1, b2, b3});
  s.append(1);
  s.copied(b2, 1_at);
  s.wait(Leading::lag_limit);
  EXPECT_EQ(s.proposals(), Proposals{});
  s.wait(1ms);
  EXPECT_EQ(s.proposals(), (Proposals{{b1, b2}}));
  EXPECT_TRUE(lagged.reached());
  EXPECT_EQ(s.committed(), 0_at);
  s.controller_sets_isr({b1, b2});
  EXPECT_EQ(s.committed(), 1_at);
}

TEST(PartitionLeader, ALaggardThatHasNotReportedForHalfTheLagTimeIsCalledSilent) {
  const auto cause_after_silence_of = [](Duration silence) {
    Leading s = leading_with({b1, b2, b3});
    s.append(2);
    s.copied(b2, 2_at);
    s.wait(Leading::lag_limit + 1s - silence);
    s.copied(b3, 1_at);
    s.wait(silence);
    EXPECT_EQ(s.proposals(), (Proposals{{b1, b2}}));
    return s.latest_cause();
  };
  EXPECT_EQ(cause_after_silence_of(14s), ChangeCause::follower_lagged);
  EXPECT_EQ(cause_after_silence_of(16s), ChangeCause::follower_silent);
}

TEST(PartitionLeader, ANewLeadersStaleHighWatermarkAdmitsNobody) {
  Leading s{{b1, b2}, 100_at, 90_at};
  s.attach(b3, 90_at);
  EXPECT_EQ(s.proposals(), Proposals{});
  EXPECT_FALSE(s->knows_all_that_is_committed());
  s.copied(b3, 100_at);
  EXPECT_EQ(s.proposals(), (Proposals{{b1, b2, b3}}));
  s.attach(b2, 100_at);
  EXPECT_TRUE(s->knows_all_that_is_committed());
}

TEST(PartitionLeader, AFencedOrReplacedBrokerIsNeitherAdmittedNorAwaited) {
  for (const auto registration : {std::optional<BrokerEpoch>{}, std::optional{BrokerEpoch{2}}}) {
    Leading s{{b1, b2}};
    s->on_broker(b3, registration);
    s.attach(b3);
    s.append(10);
    s.attach(b2, 10_at);
    EXPECT_EQ(s.proposals(), Proposals{});
    EXPECT_EQ(s.committed(), 10_at);
  }
}

TEST(PartitionLeader, ASlowFollowerIsNotReadmittedAtAFrozenHighWatermark) {
  Leading s{{b1}};
  s.append(10);
  s.wait(2 * Leading::lag_limit);
  s.attach(b2, s.committed());
  EXPECT_EQ(s.proposals(), Proposals{});
  s.copied(b2, 10_at);
  EXPECT_EQ(s.proposals(), (Proposals{{b1, b2}}));
}

TEST(PartitionLeader, AFollowerJustBehindSteadyWritesGetsIn) {
  Leading s{{b1, b2}};
  s.append(10);
  s.attach(b2, 10_at);
  s.attach(b3);
  for (Offset end = 20_at; end < 50_at; end = end + 10) {
    s.append(10);
    s.copied(b2, end);
    s.copied(b3, end - 10);
    s.wait(10ms);
  }
  EXPECT_EQ(s.proposals(), (Proposals{{b1, b2, b3}}));
}

TEST(PartitionLeader, AnIdlePartitionEvictsNobodyAndNeedsNoTicks) {
  Leading s = leading_with({b1, b2, b3});
  s.append(5);
  EXPECT_TRUE(s->needs_ticks());
  for (const NodeId id : {b2, b3}) s.copied(id, 5_at);
  s.wait(24h);
  EXPECT_EQ(s.proposals(), Proposals{});
  EXPECT_FALSE(s->needs_ticks());
}

TEST(PartitionLeader, ABurstAfterALongQuietEvictsNobody) {
  Leading s = leading_with({b1, b2, b3});
  s.wait(24h);
  s.append(100'000'000);
  s.wait(Leading::lag_limit);
  EXPECT_EQ(s.proposals(), Proposals{});
}

TEST(PartitionLeader, LagIsTheAgeOfTheFirstMissingRecordAndNotTheirNumber) {
  Leading s = leading_with({b1, b2, b3});
  for (std::int64_t second = 1; second <= 100; ++second) {
    s.append(1000);
    s.copied(b2, Offset{1000 * std::max<std::int64_t>(second - 25, 0)});
    s.copied(b3, Offset{1000 * second});
    s.wait(1s);
  }
  EXPECT_EQ(s.proposals(), Proposals{});
  s.wait(10s);
  EXPECT_EQ(s.proposals(), (Proposals{{b1, b3}}));
}

TEST(PartitionLeader, TimeThatTheLeaderTakesToReadIsNotTheFollowersLag) {
  Leading leader({b1, b2, b3});
  for (const NodeId id : {b2, b3}) leader.attach(id);
  leader.append(1);
  leader.copied(b2, 1_at);
  leader.keep_waiting(b3, true);
  leader.wait(Leading::lag_limit + 1s);
  leader.keep_waiting(b3, false);
  leader.wait(Leading::lag_limit);
  EXPECT_TRUE(leader.proposals().empty());
  leader.wait(1s);
  EXPECT_EQ(leader.proposals(), (std::vector<Nodes>{{b1, b2}}));
}

TEST(PartitionLeader, AFollowerBusyWithOtherPartitionsJoinsOnlyIfItIsNeeded) {
  Leading leader({b1, b2});
  leader.attach(b2);
  leader.append(1);
  leader.copied(b2, 1_at);
  leader.attach(b3);
  leader->on_follower_busy(b3, true);
  leader.copied(b3, 1_at);
  EXPECT_TRUE(leader.proposals().empty());
  leader.detach(b2);
  leader.controller_sets_isr({b1});
  EXPECT_EQ(leader.proposals(), (std::vector<Nodes>{{b1, b3}}));
}

TEST(PartitionLeader, ASilentFollowerIsEvictedFromAnIdlePartitionToo) {
  const MarkWatch silent{Mark::follower_evicted_for_silence};
  Leading s = leading_with({b1, b2, b3});
  s.detach(b3);
  EXPECT_TRUE(s->needs_ticks());
  EXPECT_EQ(s->connected_isr_size(), 2);
  s.wait(Leading::lag_limit);
  EXPECT_EQ(s.proposals(), Proposals{});
  s.wait(1ms);
  EXPECT_EQ(s.proposals(), (Proposals{{b1, b2}}));
  EXPECT_TRUE(silent.reached());
}

TEST(PartitionLeader, WithFlushMessagesOfOneOnlyWhatAllHaveFlushedIsCommitted) {
  Leading s{{b1, b2}};
  s->on_flush_records(1);
  s.attach(b2);
  s.append(10);
  s.copied(b2, 10_at, 6_at);
  EXPECT_EQ(s.committed(), 0_at);
  s.flush();
  EXPECT_EQ(s.committed(), 6_at);
  s.copied(b2, 10_at, 10_at);
  EXPECT_EQ(s.committed(), 10_at);
}

TEST(PartitionLeader, TheHighWatermarkStaysWhenAFollowerComesBackWithLess) {
  Leading s{{b1, b2}};
  s.append(10);
  s.attach(b2, 10_at);
  s.attach(b2, 3_at);
  EXPECT_EQ(s.committed(), 10_at);
}

}  // namespace
}  // namespace paceline
