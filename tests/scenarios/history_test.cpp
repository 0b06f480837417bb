#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

const HistoryEvent& latest_event(const Scenario& s) {
  const auto events = s.metadata().history().of(s.partition().id);
  INVARIANT(!events.empty(), "the history is empty");
  return *events.back();
}

auto is_about(std::int64_t millis) {
  return testing::AllOf(testing::Ge(millis), testing::Le(millis + 700));
}

TEST(IsrHistory, ASilentFollowerIsRecordedWithHowLongAndHowFarBehind) {
  Scenario s{{.node = {{"replica.lag.time.max.ms", "2000"}}}};
  s.write({"one"});
  s.cut_off(b3, {b1});
  s.write(numbered(7), leader_only);
  ASSERT_TRUE(s.isr_becomes({b1, b2}));

  const HistoryEvent event = latest_event(s);
  EXPECT_EQ(event.cause, ChangeCause::follower_silent);
  ASSERT_EQ(event.evidence.size(), 1);
  EXPECT_EQ(event.evidence[0].broker, b3);
  EXPECT_EQ(event.evidence[0].records_behind, 7);
  EXPECT_THAT(event.evidence[0].silent_ms, is_about(2000));
  EXPECT_EQ(event.evidence[0].stalled_ms, -1);

  s.heal();
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  EXPECT_EQ(latest_event(s).cause, ChangeCause::follower_caught_up);
  EXPECT_EQ(latest_event(s).serial, event.serial + 1);
}

TEST(IsrHistory, AFollowerThatCannotFlushIsRecordedWithTheStallOfItsDisk) {
  // At the minimum it is not dropped for the stall itself.
  Scenario s{{.node = {{"replica.lag.time.max.ms", "10000"}},
              .replicas = {b1, b2},
              .topic = {{"flush.messages", "1"}}}};
  s.disk(b2).stall(Reach::syncs);
  s.write(numbered(3), leader_only);
  ASSERT_TRUE(s.isr_becomes({b1}));

  const HistoryEvent& event = latest_event(s);
  EXPECT_EQ(event.cause, ChangeCause::follower_lagged);
  ASSERT_EQ(event.evidence.size(), 1);
  EXPECT_EQ(event.evidence[0].records_behind, 3);
  EXPECT_THAT(event.evidence[0].behind_ms, is_about(10'000));
  EXPECT_NEAR(static_cast<double>(event.evidence[0].stalled_ms), 10'000, 1000);
}

TEST(IsrHistory, ItOutlivesEveryControllerAndGoesOnWithoutAGap) {
  Scenario s{{.controllers = 3,
              .node = {{"metadata.log.max.records.between.snapshots", "2"},
                       {"broker.session.timeout.ms", "3000"}}}};
  s.pause({b1});
  ASSERT_TRUE(s.leader_becomes(b2));
  const HistoryEvent fencing = latest_event(s);
  EXPECT_EQ(fencing.cause, ChangeCause::broker_silent);
  EXPECT_THAT(fencing.evidence.at(0).silent_ms, is_about(3000));

  s.cut_power({c1, c2, c3});
  s.start({c1, c2, c3});
  s.resume({b1});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  const auto events = s.metadata().history().of(s.partition().id);
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(*events[0], fencing);
  EXPECT_EQ(events[1]->serial, fencing.serial + 1);
}

TEST(IsrHistory, AnUncleanElectionSaysWhyTheLastLeaderWent) {
  Scenario s{{.replicas = {b1, b2},
              .topic = {{"min.insync.replicas", "1"}, {"unclean.leader.election.enable", "true"}}}};
  s.stop({b2});
  s.write({"lost"});
  s.block(b1, {b2});
  s.start({b2});
  s.kill({b1});
  ASSERT_TRUE(s.leader_becomes(b2));
  EXPECT_EQ(latest_event(s).cause, ChangeCause::unclean_election);
  EXPECT_EQ(latest_event(s).remark, "a broker's process died");
}

}  // namespace
}  // namespace paceline::sim
