#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

TEST(Divergence, ARestartedFollowerKeepsWhatItNeverHeardWasCommitted) {
  Scenario s{{.replicas = {b1, b2}}};
  s.write({"one"});
  s.kill({b2, b1});  // Before b2 has heard of the new high watermark.
  s.wipe(b1);
  s.start({b2});
  EXPECT_EQ(s.stored(b2), Values{"one"});

  s.start({b1});
  ASSERT_TRUE(s.leader_becomes(b2));
  EXPECT_TRUE(s.all_replicas_hold({"one"}));
}

// Leaves `next` as the only broker that runs, and so as the leader.
void hand_the_partition_to(Scenario& s, NodeId next) {
  s.stop({*s.partition().leader});
  s.start({next});
  ASSERT_TRUE(s.leader_becomes(next));
}

TEST(Divergence, LeadersThatTookTurnsWithUnreplicatedTailsEndUpIdentical) {
  Scenario s{{.replicas = {b1, b2}}};
  s.write({"shared"});
  s.stop({b2});
  s.write({"b1 first"}, leader_only);
  hand_the_partition_to(s, b2);
  s.write({"b2 first"}, leader_only);
  hand_the_partition_to(s, b1);
  s.write({"b1 second"}, leader_only);
  hand_the_partition_to(s, b2);
  s.write({"b2 second"}, leader_only);

  s.start({b1});
  EXPECT_TRUE(s.all_replicas_hold({"shared", "b2 first", "b2 second"}));
  EXPECT_GE(s.times(Mark::follower_diverged), 2);
}

TEST(Divergence, ALongerTailOfOtherRecordsDoesNotCountAsReplication) {
  Scenario s{{.replicas = {b1, b2}}};
  s.write({"shared"});
  s.stop({b2});
  s.write(numbered(5), leader_only);
  hand_the_partition_to(s, b2);
  s.write({"new"}, leader_only);

  s.delay(b2, b1, 400ms);
  s.start({b1});
  ASSERT_TRUE(s.eventually([&] { return s.in_isr(b1); }));
  EXPECT_LE(s.stored(b1).size(), 2) << "it is admitted only after the cut";
  ASSERT_TRUE(s.eventually([&] { return s.read().size() > 1; }));
  EXPECT_EQ(s.stored(b1), (Values{"shared", "new"}));
  EXPECT_TRUE(s.reached(Mark::follower_diverged));
}

TEST(Divergence, RecordsFromADeposedLeaderThatArriveLateAreDropped) {
  Scenario s{{.node = {{"broker.session.timeout.ms", "1000"}}}};
  s.block(b1, {b2, b3});
  s.write({"late"}, leader_only);
  s.pause({b1});
  ASSERT_TRUE(s.leader_becomes(b2));

  s.heal();  // "late" is still in b1's socket buffers, and gets through now.
  s.run_for(1s);
  EXPECT_EQ(s.stored(b3), Values{});
  s.write({"new"});
  s.resume({b1});
  EXPECT_TRUE(s.all_replicas_hold({"new"}));
}

TEST(Divergence, AWriteThatIsWaitingWhenItsLeaderIsDeposedFailsAndIsCut) {
  Scenario s;
  s.write({"one"});
  s.cut_off(b1, {b2, b3});
  const auto write = s.client().send(b1, "doomed");
  ASSERT_TRUE(s.leader_becomes(b2));
  s.write({"two"});
  s.heal();  // The high watermark that b1 learns now lies past the offset of "doomed".
  EXPECT_EQ(s.client().await(write), ErrorCode::not_leader_or_follower);
  EXPECT_TRUE(s.all_replicas_hold({"one", "two"}));
}

TEST(Divergence, AFileRangeThatIsQueuedAcrossATruncationDeliversNoOtherRecords) {
  Scenario s{
      {.node = {{"broker.session.timeout.ms", "1000"}, {"leader.handover.timeout.ms", "200"}}}};
  const std::string old_record(300 * kib, 'o');
  const std::string new_record(300 * kib, 'n');
  s.write({"shared"});
  s.cut_off(b3, {c1});  // So it goes on taking b1 for the leader.
  s.pause({b3});        // Most of the old record stays queued for it, as a range of b1's file.
  s.cut_off(b1, {b2});
  s.write({old_record}, leader_only);
  ASSERT_TRUE(s.leader_becomes(b2));
  s.heal();
  s.cut_off(b3, {c1});
  ASSERT_TRUE(s.isr_becomes({b1, b2}));
  s.write({new_record});
  ASSERT_TRUE(s.stored(b1) == (Values{"shared", new_record}));

  s.resume({b3});
  EXPECT_TRUE(s.always([&] { return s.stored(b3) == Values{"shared"}; }, 2s));
  s.heal();
  EXPECT_TRUE(s.all_replicas_hold({"shared", new_record}));
}

}  // namespace
}  // namespace paceline::sim
