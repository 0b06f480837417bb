#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

// Brings b3 back, and has it catch up while b1 and the controller are out of touch in one
// direction.
void catch_up_b3_while_blocked(Scenario& s, NodeId from, NodeId to) {
  s.delay(b1, b3, 200ms);
  s.start({b3});
  s.run_for(20ms);
  s.heal();
  s.block(from, {to});
  ASSERT_TRUE(s.eventually([&] { return s.stored(b3) == s.stored(b1); }, 1s));
  s.run_for(50ms);
}

TEST(Isr, AWriteWaitsForAFollowerThatTheControllerHasAlreadyAdmitted) {
  Scenario s;
  s.stop({b3});
  s.write({"one"});
  catch_up_b3_while_blocked(s, c1, b1);
  ASSERT_TRUE(s.in_isr(b3));  // It is electable now, and b1 has not been told.

  s.block(b1, {b3});
  const auto write = s.client().send(b1, "two");
  EXPECT_TRUE(s.always([&] { return !*write; }, 1500ms));
  EXPECT_EQ(s.stored(b2), (Values{"one", "two"}));
  EXPECT_TRUE(s.reached(Mark::joiner_held_back_high_watermark));

  s.heal();
  EXPECT_EQ(s.client().await(write), ErrorCode::none);
}

TEST(Isr, ADelayedProposalDoesNotAdmitABrokerThatWasWipedMeanwhile) {
  Scenario s;
  s.stop({b3});
  s.write({"one"});
  catch_up_b3_while_blocked(s, b1, c1);
  ASSERT_FALSE(s.in_isr(b3));

  s.kill({b3});
  s.wipe(b3);
  ASSERT_TRUE(s.eventually([&] { return !s.metadata().is_active(b3); }));
  s.cut_off(b3, {b1});
  s.start({b3});
  s.heal();  // The proposal goes on its way.
  s.cut_off(b3, {b1});
  EXPECT_TRUE(s.always([&] { return !s.in_isr(b3); }, 2s));
  EXPECT_TRUE(s.reached(Mark::isr_proposal_ineligible));

  s.heal();
  EXPECT_TRUE(s.all_replicas_hold({"one"}));
}

TEST(Isr, AFencedBrokerThatKeepsUpIsNeitherReadmittedNorWaitedFor) {
  Scenario s;
  s.cut_off(b3, {c1});
  ASSERT_TRUE(s.isr_becomes({b1, b2}));
  EXPECT_TRUE(s.reached(Mark::fenced_on_silence));
  s.write({"one"});
  EXPECT_TRUE(s.always([&] { return !s.in_isr(b3); }, 5s));
  ASSERT_EQ(s.stored(b3), Values{"one"});

  s.pause({b3});
  const Instant asked = s.now();
  s.write({"two"});
  EXPECT_LT(s.now() - asked, 50ms);
}

TEST(Isr, AStoppingBrokerIsNeitherReadmittedNorWaitedFor) {
  Scenario s;
  s.write({"one"});
  s.block(c1, {b3});  // It never hears that it may go, so it stays level with b1.
  s.node(b3).terminate([] {});
  ASSERT_TRUE(s.isr_becomes({b1, b2}, 100ms));
  EXPECT_TRUE(s.always([&] { return !s.in_isr(b3) && s.node(b3).is_running(); }, 1s));

  s.kill({b3});
  const Instant asked = s.now();
  s.write({"two"});
  EXPECT_LT(s.now() - asked, 50ms);
}

TEST(Isr, AnIdlePartitionEvictsNobody) {
  Scenario s{{.node = {{"replica.lag.time.max.ms", "1000"}}}};
  s.write({"one"});
  const PartitionEpoch epoch = s.partition().epoch;
  s.run_for(30s);
  s.write({"two"});
  s.run_for(5s);
  EXPECT_EQ(s.partition().epoch, epoch);
}

TEST(Isr, AWriteThatWaitsForALostFollowerIsAcknowledgedWhenTheShrinkIsConfirmed) {
  Scenario s{{.node = {{"replica.lag.time.max.ms", "1000"}}}};
  s.cut_off(b3, {b1});
  const auto write = s.client().send(b1, "one");
  ASSERT_TRUE(s.eventually([&] { return *write || !s.in_isr(b3); }));
  EXPECT_FALSE(s.in_isr(b3));
  ASSERT_TRUE(s.eventually([&] { return write->has_value(); }, 10ms));
  EXPECT_EQ(**write, ErrorCode::none);
  EXPECT_TRUE(s.reached(Mark::follower_evicted_for_lag) ||
              s.reached(Mark::follower_evicted_for_silence));
}

}  // namespace
}  // namespace paceline::sim
