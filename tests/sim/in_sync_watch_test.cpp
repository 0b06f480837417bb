#include <gmock/gmock.h>

#include "sim/run/topic_workload.h"

namespace paceline::sim {
namespace {

// Three real nodes under a steady load, whose disks a test then tampers with behind their backs.
struct WatchedCluster : testing::Test {
  static Plan quiet_plan() {
    Plan plan{.client_hosts = {"client"}};
    for (std::int32_t id = 1; id <= 3; ++id) plan.nodes.push_back({NodeId{id}, true, true, 1});
    plan.topics.push_back({.name = "orders", .replication_factor = 3, .min_isr = 2});
    plan.topics.back().writers.push_back({.host = "client", .longest_gap = 50ms});
    return plan;
  }

  void SetUp() override {
    for (SimNode& node : cluster.nodes()) node.start();
    ASSERT_EQ(verdict_after(3s), "");
    ASSERT_GT(topic.writes_acknowledged(), 0);
  }

  std::string verdict_after(Duration duration) {
    for (Duration passed{}; passed < duration; passed += 5ms) {
      stage.world.run_for(5ms);
      cluster.observe();
      topic.observe();
      topic.advance();
    }
    return stage.timeline.verdict() ? "" : stage.timeline.verdict().error().message;
  }

  Stage stage{quiet_plan(), 1, false};
  Cluster cluster{stage};
  Admin admin{stage};
  TopicWorkload topic{stage, cluster, admin, stage.plan.topics.front()};
  SimNode& second = cluster.node(NodeId{2});
};

TEST_F(WatchedCluster, CatchesAnIsrMemberThatLacksACommittedRecord) {
  second.pause();
  second.host().disk().contents_of("/data0/orders-0/00000000000000000000.log").lose_from(0);
  EXPECT_THAT(verdict_after(300ms), testing::HasSubstr("node 2 is in the ISR of orders-0 without"));
}

TEST_F(WatchedCluster, AcceptsALossThatTheControllerCannotKnowOfYet) {
  second.cut_power();
  second.wipe("/data0");
  EXPECT_EQ(verdict_after(1s), "");
  second.start();
  EXPECT_EQ(verdict_after(10s), "");
}

TEST_F(WatchedCluster, AcceptsTheExitOfANodeWhoseOnlyDiskFails) {
  second.volume("/data0").fail(Reach::everything);
  cluster.node(NodeId{3}).kill();
  cluster.node(NodeId{3}).start();
  EXPECT_EQ(verdict_after(5s), "");
  EXPECT_FALSE(second.is_running());
}

TEST_F(WatchedCluster, CatchesAnExitThatNoFaultExplains) {
  second.kill();
  second.host().disk().write_file("/data0/identity", "nonsense");
  second.start();
  EXPECT_THAT(verdict_after(1s), testing::HasSubstr("node-2 exited"));
}

}  // namespace
}  // namespace paceline::sim
