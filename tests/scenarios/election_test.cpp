#include "api/cluster_view.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

TEST(Elections, ALeaderLeftAloneAcknowledgesNothingAndAStaleReplicaNeverLeads) {
  Scenario s;
  s.write({"one"});
  s.stop({b3});
  s.write({"two"});
  s.stop({b2});
  ASSERT_TRUE(s.isr_becomes({b1}));
  EXPECT_EQ(s.client().produce(b1, "alone"), ErrorCode::not_enough_replicas);

  s.kill({b1});
  s.start({b3});  // It lacks "two".
  EXPECT_TRUE(s.always([&] { return !s.partition().leader; }, 60s));

  s.start({b2});
  ASSERT_TRUE(s.leader_becomes(b2));
  EXPECT_TRUE(s.reached(Mark::elected_from_elr));
  ASSERT_TRUE(s.isr_becomes({b2, b3}));
  EXPECT_EQ(s.read(), (Values{"one", "two"}));
}

TEST(Elections, TheLastReplicaStandingCannotEraseWhatItLostWithItsPageCache) {
  Scenario s;
  s.write({"one", "two", "three"});
  s.stop({b3, b2});
  s.write({"unreplicated"}, leader_only);
  EXPECT_EQ(s.read(), (Values{"one", "two", "three"}));
  EXPECT_TRUE(s.reached(Mark::high_watermark_frozen_below_min_isr));

  s.cut_power_keeping(b1, 1);
  s.start({b1});
  EXPECT_TRUE(s.always([&] { return !s.partition().leader; }, 60s));

  s.start({b2, b3});
  EXPECT_TRUE(s.all_replicas_hold({"one", "two", "three"}));
  EXPECT_TRUE(s.reached(Mark::elected_from_elr));
}

TEST(Elections, WhenEveryReplicaLosesADifferentTailTheBestLogKeepsAllThatSurvived) {
  Scenario s;
  s.write(numbered(10));
  s.cut_power_keeping(b1, 3);
  s.cut_power_keeping(b2, 5);
  s.cut_power_keeping(b3, 8);

  s.start({b1, b2});  // The short logs return first.
  EXPECT_TRUE(s.always([&] { return !s.partition().leader || s.partition().leader == b3; }, 20s));
  s.start({b3});
  ASSERT_TRUE(s.leader_becomes(b3));
  EXPECT_TRUE(s.all_replicas_hold(numbered(8)));
  EXPECT_TRUE(s.reached(Mark::elected_best_log));
  EXPECT_TRUE(s.logged("warning: orders-0: leader none -> 3"));
  EXPECT_TRUE(s.logged("may be lost"));
}

TEST(Elections, ANewLeaderWithAStaleHighWatermarkNeitherReportsItNorAdmitsByIt) {
  Scenario s;
  s.write({"one"});
  s.run_for(100ms);
  s.stop({b3});
  s.write({"two"});
  s.kill({b1});  // Before it has told b2 that "two" is committed.
  ASSERT_TRUE(s.leader_becomes(b2));
  EXPECT_EQ(s.client().list_offset(b2, LogEdge::latest).error(), ErrorCode::offset_not_available);

  s.delay(b2, b3, 400ms);
  s.start({b3});  // It is level with b2's high watermark, and lacks "two".
  ASSERT_TRUE(s.eventually([&] { return s.in_isr(b3); }));
  EXPECT_EQ(s.stored(b3), (Values{"one", "two"}));
  ASSERT_TRUE(s.isr_becomes({b2, b3}));
  EXPECT_EQ(s.client().list_offset(b2, LogEdge::latest).value(), Offset{2});
}

TEST(Elections, ACleanStopDoesNotVouchForTheProcessAfterIt) {
  Scenario s{{.replicas = {b1, b2}}};
  s.write({"one"});
  s.stop({b1});
  s.start({b1});
  ASSERT_TRUE(s.isr_becomes({b1, b2}));
  s.write({"two"});
  s.stop({b2});
  ASSERT_TRUE(s.leader_becomes(b1));

  s.cut_power({b1});  // Its log is now exactly as the old marker describes it.
  ASSERT_EQ(s.stored(b1), Values{"one"});
  s.start({b1});
  EXPECT_TRUE(s.always([&] { return !s.partition().leader; }, 60s));
  s.start({b2});
  EXPECT_TRUE(s.all_replicas_hold({"one", "two"}));
}

TEST(Elections, ClientsAreToldOfBrokersEvenWhenEveryOneIsFenced) {
  Scenario s;
  s.kill({b2, b3});
  ASSERT_TRUE(s.isr_becomes({b1}));
  EXPECT_EQ(brokers_for_clients(s.metadata(), "PLAINTEXT").size(), 1U);
  s.pause({b1});
  ASSERT_TRUE(s.eventually([&] { return !s.metadata().is_online(b1); }));
  EXPECT_EQ(brokers_for_clients(s.metadata(), "PLAINTEXT").size(), 3U);
}

TEST(Elections, AStopThatRacesWithRetentionIsStillClean) {
  Scenario s{{.node = {{"log.retention.check.interval.ms", "1"}},
              .topic = {{"internal.segment.bytes", "200"}}}};
  s.write(numbered(60, 100));
  s.stop({b3, b2});
  ASSERT_EQ(s.client().set_topic_setting(b1, "retention.bytes", "200"), ErrorCode::none);
  s.stop({b1});
  EXPECT_TRUE(s.reached(Mark::segment_expired));

  s.cut_power({b1});
  s.start({b1});
  EXPECT_TRUE(s.leader_becomes(b1, 1s));
  EXPECT_FALSE(s.reached(Mark::elected_best_log));
}

}  // namespace
}  // namespace paceline::sim
