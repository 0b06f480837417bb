#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

const Nodes brokers{b1, b2, b3};
const Layout small_segments{.node = {{"log.dir.reserved.bytes", "10000"}},
                            .topic = {{"internal.segment.bytes", "2000"}}};

// The brokers hold the same data, so their disks fill together.
void fill_every_disk(Scenario& s, std::uint64_t room) {
  for (const NodeId id : brokers) s.disk(id).leave_room(room);
  s.run_for(200ms);
  ASSERT_EQ(s.client().produce(b1, "refused"), ErrorCode::kafka_storage_error);
}

bool accepts_writes_again(Scenario& s) {
  return s.eventually([&] {
    const auto leader = s.partition().leader;
    return leader && s.client().produce(*leader, "again") == ErrorCode::none;
  });
}

TEST(FullDisks, WritesAreRefusedAndReadsGoOnUntilThereIsRoomAgain) {
  Scenario s{small_segments};
  s.write({"one"});
  fill_every_disk(s, 9000);
  EXPECT_TRUE(s.reached(Mark::write_refused_for_space));
  s.run_for(10s);
  EXPECT_EQ(s.read(), Values{"one"});

  for (const NodeId id : brokers) s.disk(id).heal();
  EXPECT_TRUE(accepts_writes_again(s));
  EXPECT_TRUE(s.all_replicas_hold({"one", "again"}));
}

TEST(FullDisks, RecordsLeaveMostOfTheReserveWhenAnotherProgramHasJustTakenTheRest) {
  Layout layout = small_segments;
  layout.replicas = {b1};
  Scenario s{layout};
  s.write({"one"});
  s.disk(b1).leave_room(12'000);

  for (int writes = 0; s.client().produce(b1, std::string(900, 'x')) == ErrorCode::none; ++writes)
    ASSERT_LT(writes, 20);

  EXPECT_GE(s.disk(b1).space().available, 7'500U);
}

TEST(FullDisks, AFullLeaderHandsOverToThoseThatHaveRoom) {
  Scenario s{small_segments};
  s.disk(b1).leave_room(0);
  ASSERT_EQ(s.client().produce(b1, "refused"), ErrorCode::kafka_storage_error);
  ASSERT_TRUE(s.leader_becomes(b2, 2s));
  EXPECT_TRUE(s.reached(Mark::handed_over_for_full_disk));
  s.write({"one"});

  s.disk(b1).heal();
  EXPECT_TRUE(s.all_replicas_hold({"one"}));
}

TEST(FullDisks, TheWholeClusterStartsWithNoByteLeftAndServesReads) {
  Scenario s{small_segments};
  s.write(numbered(50, 100));
  s.kill({b1, b2, b3, c1});
  for (const NodeId id : {b1, b2, b3, c1}) s.disk(id).leave_room(0);
  s.start({c1, b1, b2, b3});
  ASSERT_TRUE(s.isr_becomes(brokers));
  EXPECT_EQ(s.read(), numbered(50, 100));
}

TEST(FullDisks, RetentionFreesADiskThatHasNoRoomEvenForACheckpoint) {
  Scenario s{{.node = small_segments.node}};
  s.write(numbered(30, 1000));
  fill_every_disk(s, 0);
  ASSERT_EQ(s.client().set_topic_setting(b1, "retention.ms", "1"), ErrorCode::none);
  EXPECT_TRUE(s.eventually([&] { return s.disk(b1).space().available > 30'000; }));
  EXPECT_TRUE(s.reached(Mark::retention_without_checkpoint));
  EXPECT_TRUE(accepts_writes_again(s));
}

TEST(FullDisks, DeletingATopicFreesThem) {
  Scenario s{small_segments};
  s.write(numbered(30, 1000));
  fill_every_disk(s, 0);
  s.disk(c1).leave_room(0);
  ASSERT_EQ(s.client().delete_topic(b1), ErrorCode::none);
  for (const NodeId id : brokers) {
    EXPECT_TRUE(s.eventually([&] { return s.disk(id).space().available > 30'000; })) << host_of(id);
  }
}

TEST(FullDisks, AControllerThatRunsOutOfSpaceWaitsForMore) {
  Scenario s{{.node = {{"metadata.log.max.records.between.snapshots", "2"}}}};
  // Enough for one snapshot, whose new file then has next to nothing reserved.
  s.disk(c1).leave_room(5000, FreedSpace::taken_by_others);
  for (int restarts = 0; restarts < 50 && !s.reached(Mark::quorum_waited_for_space); ++restarts) {
    s.kill({b3});
    s.node(b3).start();
    s.run_for(100ms);
  }
  ASSERT_TRUE(s.reached(Mark::quorum_waited_for_space));
  EXPECT_TRUE(s.always([&] { return s.node(c1).is_running(); }, 10s));
  s.disk(c1).heal();
  EXPECT_TRUE(s.eventually([&] { return s.is_active(b3) && s.partition().isr == brokers; }));
}

}  // namespace
}  // namespace paceline::sim
