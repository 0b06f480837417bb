#include "controller/handovers.h"

#include "controller/elections.h"
#include "controller/isr_proposals.h"
#include "tests/unit/logic/controller_fixture.h"

namespace paceline {
namespace {

// Broker 1 leads three replicas with a min ISR of 2.
struct Handover : testing::Test, ControlledCluster {
  static constexpr Duration rest = 30s;

  Handover() {
    for (const NodeId id : {b1, b2, b3}) start(id);
    commit([&](Draft& draft) {
      draft.put(PartitionRecord{.id = partition,
                                .replicas = {b1, b2, b3},
                                .isr = {b1, b2, b3},
                                .leader = b1,
                                .min_isr = 2});
      draft.put(TopicRecord{.id = partition.topic, .name = "orders", .partition_count = 1});
    });
  }

  const PartitionRecord& record() const { return *image.find_partition(partition); }
  BrokerHealth health(NodeId id) const { return image.find_broker(id)->health; }

  void decide() {
    commit([&](Draft& draft) { handovers.decide(draft, now); });
  }
  void wait(Duration duration) {
    now += duration;
    decide();
  }
  void hear(NodeId id, Heartbeat heartbeat) {
    heartbeat.epoch = epoch_of(id);
    handovers.on_heartbeat(image, id, heartbeat, now);
  }
  void stall(const Nodes& brokers) {
    for (const NodeId id : brokers) hear(id, {.stalled_ms = 5000});
    decide();
  }
  void recover(NodeId id) {
    hear(id, {});
    decide();
  }
  void cannot_reach(NodeId leader, const Nodes& followers) {
    for (const NodeId id : followers) hear(id, {.unreachable_leaders = {leader}});
    decide();
  }
  void report(NodeId id, ReplicaCondition condition) {
    handovers.on_report(id, epoch_of(id), {partition, condition});
    decide();
  }
  void propose(const Nodes& members) {
    IsrProposal proposal{partition, record().epoch};
    for (const NodeId id : members) proposal.members.push_back({id, epoch_of(id)});
    commit(
        [&](Draft& draft) { decide_isr_proposal(draft, record().leader.value_or(b1), proposal); });
  }

  const PartitionId partition{Uuid{7, 7}, 0};
  Handovers handovers{rest};
  Instant now{1h};
};

TEST_F(Handover, AStalledLeaderLeavesAndCannotRejoinUntilItRecovers) {
  stall({b1});
  EXPECT_EQ(record().leader, b2);
  EXPECT_EQ(record().isr, (Nodes{b2, b3}));
  propose({b1, b2, b3});
  EXPECT_EQ(record().isr, (Nodes{b2, b3}));
  recover(b1);
  propose({b1, b2, b3});
  EXPECT_EQ(record().isr, (Nodes{b1, b2, b3}));
}

TEST_F(Handover, AStallThatAllShareChangesNothing) {
  stall({b1, b2, b3});
  EXPECT_EQ(record().leader, b1);
  EXPECT_EQ(record().isr, (Nodes{b1, b2, b3}));
}

TEST_F(Handover, StalledFollowersLeaveOnlyIfEnoughRemain) {
  stall({b2, b3});
  EXPECT_EQ(record().isr, (Nodes{b1, b2, b3}));
  recover(b2);
  EXPECT_EQ(record().isr, (Nodes{b1, b2}));
}

TEST_F(Handover, LeadershipReturnsOnlyAfterAProbationThatDoublesOnARelapse) {
  for (const Duration probation : {rest, 2 * rest}) {
    stall({b1});
    recover(b1);
    propose({b1, b2, b3});
    wait(probation - 1s);
    commit(return_to_preferred_leaders);
    ASSERT_EQ(record().leader, b2);
    wait(1s);
    commit(return_to_preferred_leaders);
    ASSERT_EQ(record().leader, b1);
  }
}

TEST_F(Handover, ANewControllerKeepsAProbationAndEndsIt) {
  stall({b1});
  recover(b1);
  handovers = Handovers{rest};
  wait(10 * rest);
  EXPECT_EQ(health(b1), BrokerHealth::on_probation);
  wait(rest);
  EXPECT_EQ(health(b1), BrokerHealth::healthy);
}

TEST_F(Handover, OneFollowersWordIsNotEnoughWhileWritesCanGoOn) {
  cannot_reach(b1, {b3});
  EXPECT_EQ(record().leader, b1);
  cannot_reach(b1, {b2, b3});
  EXPECT_EQ(record().leader, b2);
  EXPECT_EQ(record().cause, ChangeCause::leader_unreachable);
}

TEST_F(Handover, AComplaintFromAFollowerThatHasSinceFrozenIsNotActedOn) {
  cannot_reach(b1, {b2});
  now += 2s;
  cannot_reach(b1, {b3});
  EXPECT_EQ(record().leader, b1);
}

TEST_F(Handover, FollowersThatWereEvictedFirstStillTakeOverFromTheElr) {
  propose({b1});
  cannot_reach(b1, {b2, b3});
  EXPECT_EQ(record().leader, b2);
  EXPECT_EQ(record().elr, (Nodes{b3, b1}));
}

TEST_F(Handover, AReplicaThatMayLackRecordsNeverTakesOver) {
  propose({b1, b2});
  fence(b2);
  stall({b1});
  EXPECT_EQ(record().leader, b1);
}

TEST_F(Handover, WhenNobodyCanReachAnybodyEachLeadsOnceAndThenItRests) {
  cannot_reach(b1, {b2, b3});
  cannot_reach(b2, {b1, b3});
  ASSERT_EQ(record().leader, b3);
  cannot_reach(b3, {b1, b2});
  EXPECT_EQ(record().leader, b3);
}

TEST_F(Handover, ADamagedReplicaStaysInSyncButLeadsOnlyIfNoSoundOneCan) {
  report(b2, ReplicaCondition::damaged);
  report(b1, ReplicaCondition::damaged);
  EXPECT_EQ(record().leader, b3);
  EXPECT_EQ(record().isr, (Nodes{b1, b2, b3}));
  commit(return_to_preferred_leaders);
  EXPECT_EQ(record().leader, b3);
  fence(b3);
  EXPECT_EQ(record().leader, b1);
  report(b2, ReplicaCondition::sound);
  EXPECT_EQ(record().leader, b2);
}

TEST_F(Handover, AFullLeaderHandsOverOnlyIfTheOthersCanCommit) {
  report(b1, ReplicaCondition::full);
  EXPECT_EQ(record().leader, b2);
  EXPECT_EQ(record().isr, (Nodes{b2, b3}));
  report(b2, ReplicaCondition::full);
  EXPECT_EQ(record().leader, b2);
}

TEST_F(Handover, AnOfflineReplicaIsNotElectableAndItsLeaderForgetsItsProgress) {
  fence(b3);
  const LeaderEpoch before = record().leader_epoch;
  report(b2, ReplicaCondition::offline);
  EXPECT_EQ(record().leader, b1);
  EXPECT_GT(record().leader_epoch, before);
  EXPECT_EQ(record().elr, Nodes{});
  EXPECT_EQ(record().last_known, Nodes{b2});
}

TEST_F(Handover, AReportFromAnEarlierProcessIsIgnored) {
  handovers.on_report(b3, epoch_of(b3), {partition, ReplicaCondition::offline});
  start(b3);
  decide();
  EXPECT_EQ(record().offline, Nodes{});
}

}  // namespace
}  // namespace paceline
