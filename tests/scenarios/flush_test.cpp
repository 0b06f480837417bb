#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

const Nodes everyone{b1, b2, b3, c1};

TEST(Flushing, AcknowledgedWritesShareTheirSyncsAndSurviveABlackout) {
  Scenario s{{.topic = {{"flush.messages", "1"}}}};
  const std::uint64_t syncs_before = s.disk(b1).tally.syncs;
  const Values records = numbered(100);
  std::vector<ScriptedClient::Outcome> writes;
  writes.reserve(records.size());
  for (const std::string& value : records) writes.push_back(s.client().send(b1, value));
  for (const auto& write : writes) ASSERT_EQ(s.client().await(write), ErrorCode::none);
  EXPECT_LT(s.disk(b1).tally.syncs - syncs_before, records.size() / 4);

  s.cut_power(everyone);
  for (const NodeId id : {b1, b2, b3}) {
    EXPECT_THAT(s.stored(id), testing::UnorderedElementsAreArray(records));
  }
  s.start(everyone);
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  EXPECT_THAT(s.read(), testing::UnorderedElementsAreArray(records));
}

TEST(Flushing, AWriteWaitsForTheSyncOfEveryInSyncReplica) {
  Scenario s{{.topic = {{"flush.messages", "1"}}}};
  for (const NodeId slow : {b1, b3}) {
    s.disk(slow).stall(Reach::syncs);
    const auto write = s.client().send(b1, "record");
    EXPECT_TRUE(s.always([&] { return !*write; }, 1s));
    s.disk(slow).heal();
    EXPECT_EQ(s.client().await(write), ErrorCode::none);
  }
}

TEST(Flushing, ASyncThatIsReportedBeforeTheNewLeaderKnowsItsRoleStillCounts) {
  Scenario s{{.topic = {{"flush.messages", "1"}}}};
  s.disk(b3).stall(Reach::syncs);
  s.client().send(b1, "record");
  ASSERT_TRUE(s.eventually([&] { return s.stored(b2).size() == 1 && s.stored(b3).size() == 1; }));
  s.delay(c1, b2, 500ms);
  s.kill({b1});
  ASSERT_TRUE(s.eventually([&] { return s.reached(Mark::follow_waited_for_metadata); }));
  s.disk(b3).heal();
  ASSERT_TRUE(s.leader_becomes(b2));

  EXPECT_TRUE(s.reached(Mark::progress_waited_for_metadata));
  EXPECT_TRUE(s.eventually([&] { return s.read() == Values{"record"}; }, 2s));
}

TEST(Flushing, TheNameOfANewSegmentSurvivesWithItsRecords) {
  Scenario s{{.topic = {{"flush.messages", "1"}, {"internal.segment.bytes", "200"}}}};
  s.write(numbered(5, 100));  // Each begins a segment, and the first a directory as well.
  s.cut_power(everyone);
  for (const NodeId id : {b1, b2, b3}) EXPECT_EQ(s.stored(id), numbered(5, 100));
}

TEST(Flushing, FlushMsBoundsWhatABlackoutTakes) {
  Scenario s{{.topic = {{"flush.ms", "500"}}}};
  s.write({"older"});
  s.run_for(520ms);
  s.write({"younger"});
  s.cut_power(everyone);
  s.start(everyone);
  EXPECT_TRUE(s.all_replicas_hold({"older"}));
}

TEST(Flushing, AFailedSyncIsNotTriedAgainAndWhatItDroppedIsNotTrustedLater) {
  Scenario s{{.replicas = {b1, b2}, .topic = {{"flush.messages", "1"}}}};
  s.write({"one"});
  s.disk(b2).fail(Reach::syncs);
  const auto write = s.client().send(b1, "two");
  ASSERT_TRUE(s.eventually([&] { return s.disk(b2).tally.failures > 0; }));
  s.disk(b2).heal();  // A second sync would now succeed, and write nothing.
  EXPECT_TRUE(s.eventually([&] { return !s.node(b2).is_running(); }));
  EXPECT_TRUE(s.always([&] { return !*write; }, 1s));

  s.start({b2});  // Its page cache still shows "two".
  ASSERT_EQ(s.client().await(write), ErrorCode::none);
  s.cut_power({b2});
  EXPECT_EQ(s.stored(b2), (Values{"one", "two"}));
}

}  // namespace
}  // namespace paceline::sim
