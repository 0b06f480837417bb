#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

const Properties quick_to_judge{{"replica.lag.time.max.ms", "2000"}};
const Properties flushing{{"flush.messages", "1"}};

bool has_evicted_anybody(const Scenario& s) {
  return s.reached(Mark::follower_evicted_for_lag) || s.reached(Mark::follower_evicted_for_silence);
}

TEST(GreyFailures, ALeaderWhoseDiskStallsHandsOverAndEvictsNobody) {
  Scenario s{{.node = quick_to_judge}};
  s.disk(b1).stall(Reach::everything);
  s.client().send(b1, "stuck");
  ASSERT_TRUE(s.leader_becomes(b2, 2s));
  EXPECT_TRUE(s.reached(Mark::handed_over_for_stall));
  EXPECT_EQ(s.partition().isr, (Nodes{b2, b3}));
  s.write({"next"});

  s.run_for(10s);
  s.disk(b1).heal();
  EXPECT_TRUE(s.isr_becomes({b1, b2, b3}));
  EXPECT_FALSE(has_evicted_anybody(s));
}

TEST(GreyFailures, TimeThatALeaderSpendsStalledIsNotItsFollowersLag) {
  Scenario s{{.node = quick_to_judge}};
  s.kill({c1});  // So there is no handover, and b1 wakes up as the leader.
  s.disk(b1).stall(Reach::everything);
  s.client().send(b1, "stuck", leader_only);
  s.run_for(10s);
  s.disk(b1).heal();
  s.run_for(3s);
  s.start({c1});
  EXPECT_TRUE(s.always([&] { return s.partition().isr.size() == 3; }, 5s));
  EXPECT_FALSE(has_evicted_anybody(s));
  s.write({"next"});
}

TEST(GreyFailures, ABrokerWhoseSyncHangsKeepsItsHeartbeatAndReportsTheStall) {
  Scenario s{{.node = quick_to_judge, .topic = flushing}};
  s.write({"one"});
  s.disk(b1).stall(Reach::syncs);
  const auto write = s.client().send(b1, "two");
  s.run_for(200ms);
  EXPECT_EQ(s.read(), Values{"one"}) << "the shard does not wait for the sync";

  EXPECT_EQ(s.client().await(write), ErrorCode::not_leader_or_follower);
  EXPECT_TRUE(s.reached(Mark::handed_over_for_stall));
  EXPECT_TRUE(s.always(
      [&] {
        return s.is_active(b1) && s.metadata().find_broker(b1)->health == BrokerHealth::stalled;
      },
      20s));
  EXPECT_TRUE(s.logged("broker 1 sends heartbeats, but its storage has stalled"));
}

TEST(GreyFailures, AStalledFollowerIsDroppedLongBeforeTheLagTime) {
  Scenario s{{.topic = flushing}};
  s.disk(b3).stall(Reach::syncs);
  const Instant asked = s.now();
  s.write({"one"});
  EXPECT_LT(s.now() - asked, 7s);
  EXPECT_TRUE(s.reached(Mark::stalled_follower_dropped));
}

TEST(GreyFailures, ALeaderThatOnlyTheControllerCanReachHandsOver) {
  Scenario s{{.node = quick_to_judge}};
  s.write({"one"});
  s.cut_off(b1, {b2, b3});
  ASSERT_TRUE(s.leader_becomes(b2, 2s));
  EXPECT_TRUE(s.reached(Mark::handed_over_for_unreachability));
  EXPECT_EQ(s.partition().isr, (Nodes{b2, b3}));
  s.write({"two"});
  EXPECT_TRUE(s.always([&] { return s.partition().leader == b2; }, 30s));
}

TEST(GreyFailures, LeadershipDoesNotBounceWhenNoBrokerCanReachAnother) {
  Scenario s{{.node = quick_to_judge}};
  const LeaderEpoch before = s.partition().leader_epoch;
  s.cut_off(b1, {b2, b3});
  s.cut_off(b2, {b3});
  s.run_for(120s);
  // Without damping it would move every second.
  EXPECT_LE(raw(s.partition().leader_epoch) - raw(before), 12);
  EXPECT_TRUE(s.reached(Mark::handover_damped));
  s.heal();
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  s.write({"one"});
}

TEST(GreyFailures, LeadershipDoesNotReturnToADiskThatKeepsStalling) {
  Scenario s{{.node = {{"replica.lag.time.max.ms", "2000"},
                       {"leader.imbalance.check.interval.seconds", "1"}}}};
  const LeaderEpoch before = s.partition().leader_epoch;
  for (int round = 0; round < 10; ++round) {
    s.disk(b1).stall(Reach::everything);
    s.client().send(*s.partition().leader, "load");
    s.run_for(2s);
    s.disk(b1).heal();
    s.run_for(3s);
  }
  EXPECT_EQ(s.partition().leader_epoch, successor(before));
  EXPECT_TRUE(s.leader_becomes(b1)) << "it returns once the disk has behaved for a while";
}

TEST(GreyFailures, APartitionThatAFollowerCannotWriteLeavesItsNeighboursAlone) {
  Scenario s{{.partitions = 2, .topic = {{"internal.segment.bytes", "200"}}}};
  const Values records = numbered(3, 100);
  // A directory stands where the follower's second segment must go.
  const std::string obstacle = s.directory_of(b2) + "/00000000000000000001.log";
  s.node(b2).host().disk().write_file(obstacle + "/file", "");
  s.write({records[0]});
  s.write({records[1]}, leader_only);
  ASSERT_TRUE(s.isr_becomes({b1, b3}, 100ms));
  s.write({records[2]});
  EXPECT_EQ(s.partition().offline, Nodes{b2});

  s.write(records, {.partition = 1});
  EXPECT_EQ(s.partition(1).isr, (Nodes{b1, b2, b3}));
  EXPECT_EQ(s.stored(b2, 1), records);

  s.node(b2).host().disk().erase(obstacle);
  EXPECT_TRUE(s.all_replicas_hold(records));
  EXPECT_TRUE(s.reached(Mark::replica_reopened));
}

}  // namespace
}  // namespace paceline::sim
