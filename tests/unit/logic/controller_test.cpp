#include "base/text.h"
#include "controller/elections.h"
#include "controller/isr_proposals.h"
#include "controller/log_comparison.h"
#include "tests/unit/logic/controller_fixture.h"

namespace paceline {
namespace {

// One partition on brokers 1, 2 and 3, led by 1, with the default min ISR of 2.
struct Controller : testing::Test, ControlledCluster {
  Controller() {
    for (const NodeId id : {b1, b2, b3}) start(id);
    const CreateTopicsRequest request{
        .topics = {{.name = "orders", .assignments = {{0, {b1, b2, b3}}}}}};
    commit([&](Draft& draft) { decide(draft, request); });
  }

  PartitionRecord record() const { return image.partition(*image.find_topic("orders"), 0); }
  std::string state() const {
    const PartitionRecord now = record();
    return fmt::format("leader={} isr={} elr={}",
                       now.leader ? std::to_string(raw(*now.leader)) : "", join(now.isr),
                       join(now.elr));
  }

  void fence_in_turn(const Nodes& ids) {
    for (const NodeId id : ids) fence(id);
  }
  void set(const std::string& name, const std::string& value) {
    const IncrementalAlterConfigsRequest request{
        .resources = {{ResourceType::topic, "orders", {{name, ConfigOperation::set, value}}}}};
    commit([&](Draft& draft) {
      EXPECT_EQ(decide(draft, request).resources.at(0).error, ErrorCode::none);
    });
  }
  IsrProposal proposal_of(const Nodes& members) const {
    IsrProposal proposal{.partition = record().id, .partition_epoch = record().epoch};
    for (const NodeId id : members) proposal.members.push_back({id, epoch_of(id)});
    return proposal;
  }
  void deliver(NodeId sender, const IsrProposal& proposal) {
    commit([&](Draft& draft) { decide_isr_proposal(draft, sender, proposal); });
  }
  ErrorCode elect(ElectionType type) {
    ElectLeadersResponse response;
    commit([&](Draft& draft) { response = decide(draft, ElectLeadersRequest{.type = type}); });
    return response.topics.at(0).partitions.at(0).error;
  }
};

TEST_F(Controller, FencingAFollowerKeepsTheLeaderEpochAndFencingTheLeaderRaisesIt) {
  fence(b2);
  EXPECT_EQ(state(), "leader=1 isr=1,3 elr=");
  EXPECT_EQ(record().leader_epoch, LeaderEpoch{0});
  EXPECT_EQ(record().cause, ChangeCause::broker_died);
  fence(b1);
  EXPECT_EQ(record().leader, b3);
  EXPECT_EQ(record().leader_epoch, LeaderEpoch{1});
  EXPECT_EQ(record().epoch, PartitionEpoch{2});
}

TEST_F(Controller, ReplicasThatLeaveBelowMinIsrStayElectable) {
  fence(b3);
  EXPECT_EQ(state(), "leader=1 isr=1,2 elr=");
  fence(b2);
  EXPECT_EQ(state(), "leader=1 isr=1 elr=2");
  fence(b1);
  EXPECT_EQ(state(), "leader= isr= elr=2,1");
  unfence(b3);
  EXPECT_EQ(state(), "leader= isr= elr=2,1");
}

TEST_F(Controller, TheLastReplicaStandingDoesNotLeadAfterLosingItsPageCache) {
  const MarkWatch from_elr{Mark::elected_from_elr};
  fence_in_turn({b3, b2, b1});
  start(b1);
  EXPECT_EQ(state(), "leader= isr= elr=2");
  unfence(b2);
  EXPECT_EQ(state(), "leader=2 isr=2 elr=");
  EXPECT_TRUE(from_elr.reached());
}

TEST_F(Controller, ACleanStopCountsOnlyForTheEpochOnRecord) {
  fence_in_turn({b3, b2, b1});
  const auto restart = [&](NodeId id, BrokerEpoch stopped_as) {
    Register request = new_process(id);
    request.clean_stop_epoch = stopped_as;
    start(request);
  };
  restart(b1, BrokerEpoch{raw(epoch_of(b1)) - 1});
  EXPECT_EQ(state(), "leader= isr= elr=2");
  restart(b2, epoch_of(b2));
  EXPECT_EQ(record().leader, b2);
}

TEST_F(Controller, ALeaderThatRestartsBeforeItIsFencedLosesItsPlace) {
  ASSERT_TRUE(enrol(new_process(b1), true));
  EXPECT_EQ(state(), "leader=2 isr=2,3 elr=");
  EXPECT_FALSE(image.is_active(b1));
}

TEST_F(Controller, RegainingMinIsrEmptiesTheElr) {
  fence_in_turn({b3, b2});
  unfence(b3);
  deliver(b1, proposal_of({b3, b1}));
  EXPECT_EQ(state(), "leader=1 isr=1,3 elr=");
}

TEST_F(Controller, AChangeOfMinIsrEmptiesTheElrAndRaisesThePartitionEpoch) {
  fence_in_turn({b3, b2});
  const PartitionEpoch before = record().epoch;
  set("min.insync.replicas", "5");
  EXPECT_EQ(state(), "leader=1 isr=1 elr=");
  EXPECT_EQ(record().min_isr, 3);
  EXPECT_GT(record().epoch, before);
}

TEST_F(Controller, ADelayedProposalDoesNotAdmitABrokerThatWasWipedMeanwhile) {
  const MarkWatch ineligible{Mark::isr_proposal_ineligible};
  fence(b3);
  unfence(b3);
  const IsrProposal delayed = proposal_of({b1, b2, b3});
  start(b3);
  deliver(b1, delayed);
  EXPECT_EQ(state(), "leader=1 isr=1,2 elr=");
  EXPECT_TRUE(ineligible.reached());
}

TEST_F(Controller, ACopyOfARefusedProposalCannotSucceedLater) {
  fence(b3);
  const IsrProposal proposal = proposal_of({b1, b2, b3});
  deliver(b1, proposal);
  EXPECT_EQ(record().cause, ChangeCause::proposal_refused);
  EXPECT_GT(record().epoch, proposal.partition_epoch);
  unfence(b3);
  deliver(b1, proposal);
  EXPECT_EQ(state(), "leader=1 isr=1,2 elr=");
}

TEST_F(Controller, OnlyTheLeaderMayProposeAndOnlyAnIsrThatItIsIn) {
  deliver(b2, proposal_of({b1, b2}));
  deliver(b1, proposal_of({b2, b3}));
  EXPECT_EQ(state(), "leader=1 isr=1,2,3 elr=");
}

TEST_F(Controller, AllowingUncleanElectionsActsAtOnce) {
  fence_in_turn({b3, b2, b1});
  unfence(b3);
  set("unclean.leader.election.enable", "true");
  EXPECT_EQ(state(), "leader=3 isr=3 elr=");
  EXPECT_EQ(record().cause, ChangeCause::unclean_election);
}

TEST_F(Controller, AnOperatorsUncleanElectionNeedsALiveReplica) {
  fence_in_turn({b3, b2, b1});
  EXPECT_EQ(elect(ElectionType::unclean), ErrorCode::eligible_leaders_not_available);
  unfence(b3);
  EXPECT_EQ(elect(ElectionType::unclean), ErrorCode::none);
  EXPECT_EQ(record().leader, b3);
}

TEST_F(Controller, ThePreferredReplicaLeadsAgainOnlyOnceItIsInSync) {
  start(b1);
  EXPECT_EQ(elect(ElectionType::preferred), ErrorCode::preferred_leader_not_available);
  deliver(b2, proposal_of({b1, b2, b3}));
  EXPECT_EQ(elect(ElectionType::preferred), ErrorCode::none);
  EXPECT_EQ(state(), "leader=1 isr=1,2,3 elr=");
}

TEST_F(Controller, ARepeatedRegistrationChangesNothing) {
  const Register request = new_process(b3);
  start(request);
  const MetadataDelta before = image.snapshot();
  EXPECT_TRUE(enrol(request, true));
  EXPECT_TRUE(image.snapshot() == before);
}

TEST_F(Controller, AProcessOnAnotherDiskWaitsUntilTheOldOneIsGone) {
  Register twin = new_process(b1);
  twin.broker.directories = {Uuid{9, 9}};
  const auto early = enrol(twin, true);
  ASSERT_FALSE(early);
  EXPECT_FALSE(early.error().is_final);
  EXPECT_TRUE(enrol(twin, false));
}

TEST_F(Controller, ADeadProcessesDelayedRegistrationDoesNotUnseatItsSuccessor) {
  const Register delayed = new_process(b3);
  fence(b3);
  start(b3);
  EXPECT_FALSE(enrol(delayed, true));
}

TEST_F(Controller, AReplacedProcessIsRefusedForGood) {
  const Register old{.broker = image.find_broker(b3)->description, .epoch = epoch_of(b3)};
  start(b3);
  const auto outcome = enrol(old);
  ASSERT_FALSE(outcome);
  EXPECT_TRUE(outcome.error().is_final);
}

TEST_F(Controller, ARegistrationThatWouldTripOtherNodesIsRefused) {
  Register request = new_process(NodeId{4});
  request.broker.settings = {{"min.insync.replicas", "many"}};
  EXPECT_FALSE(enrol(request));
  EXPECT_EQ(image.broker_count(), 3);
}

TEST_F(Controller, BrokersThatDisagreeAreReportedAndTheSaferValueHolds) {
  for (const auto& [id, value] : {std::pair{b2, "3"}, std::pair{b3, "1"}}) {
    Register request = new_process(id);
    request.broker.settings = {{"min.insync.replicas", value}};
    ASSERT_TRUE(enrol(request));
  }
  EXPECT_EQ(record().min_isr, 3);
  EXPECT_THAT(join(warnings), HasSubstr("min.insync.replicas: 1 on [3], 3 on [2], unset on [1]"));
}

TEST_F(Controller, OneBrokersFileCannotWeakenADefaultThatTheOthersKeep) {
  Register request = new_process(b3);
  request.broker.settings = {{"log.flush.interval.messages", "1"},
                             {"min.insync.replicas", "1"},
                             {"unclean.leader.election.enable", "true"}};
  ASSERT_TRUE(enrol(request));
  EXPECT_EQ(record().min_isr, 2);
  EXPECT_FALSE(image.cluster_layers().flag("unclean.leader.election.enable"));
  EXPECT_EQ(image.cluster_layers().number("flush.messages"), 1);
}

// Every broker has lost power and is back. Brokers 1 and 2 were the last in sync.
struct BestLog : Controller {
  BestLog() {
    fence_in_turn({b3, b2, b1});
    for (const NodeId id : {b1, b2, b3}) start(id);
  }

  void report(NodeId id, std::int32_t epoch, Offset end) {
    report(id, {{LeaderEpoch{epoch}, 0_at}}, end);
  }
  void report(NodeId id, const std::vector<EpochStart>& epochs, Offset end) {
    comparison.on_report(id, epoch_of(id), {record().id, record().leader_epoch, epochs, 0_at, end},
                         now);
  }
  std::optional<NodeId> leader_after(Duration wait) {
    now += wait;
    commit([&](Draft& draft) { comparison.elect(draft, now); });
    return record().leader;
  }

  LogComparison comparison;
  Instant now{1h};
};

TEST_F(BestLog, TheLongestLogWinsOnceAllHaveAnswered) {
  report(b1, 0, 90_at);
  report(b2, 0, 95_at);
  EXPECT_EQ(leader_after(1s), std::nullopt);
  report(b3, 0, 100_at);
  EXPECT_EQ(leader_after(0s), b3);
  EXPECT_EQ(record().cause, ChangeCause::best_log_election);
}

TEST_F(BestLog, ALaterEpochBeatsALongerLog) {
  report(b1, 0, 500_at);
  report(b2, 1, 10_at);
  report(b3, 0, 100_at);
  EXPECT_EQ(leader_after(0s), b2);
}

TEST_F(BestLog, AStaleLeadersLaterEpochDoesNotOutrankRecordsCommittedWithoutIt) {
  report(b1, 0, 26_at);
  report(b2, 0, 26_at);
  report(b3, {{LeaderEpoch{0}, 0_at}, {LeaderEpoch{1}, 2_at}}, 30_at);
  EXPECT_EQ(leader_after(0s), b1);
}

TEST_F(BestLog, AReplicaOutsideTheLastIsrWinsIfItContinuesTheirLogs) {
  report(b1, 0, 10_at);
  report(b2, 0, 20_at);
  report(b3, {{LeaderEpoch{0}, 0_at}, {LeaderEpoch{1}, 25_at}}, 30_at);
  EXPECT_EQ(leader_after(0s), b3);
}

TEST_F(BestLog, ThoseLastInSyncAreEnoughAfterAWhile) {
  report(b1, 0, 90_at);
  report(b2, 0, 100_at);
  EXPECT_EQ(leader_after(LogComparison::patience - 1ms), std::nullopt);
  EXPECT_EQ(leader_after(1ms), b2);
}

TEST_F(BestLog, AStaleReplicaIsNoSubstituteForOneThatWasInSync) {
  report(b1, 0, 90_at);
  report(b3, 0, 50_at);
  EXPECT_EQ(leader_after(24h), std::nullopt);
}

TEST_F(BestLog, AnAnswerFromBeforeARestartDoesNotCount) {
  report(b1, 0, 90_at);
  report(b2, 0, 100_at);
  report(b3, 0, 50_at);
  start(b2);
  EXPECT_EQ(leader_after(24h), std::nullopt);
  report(b2, 0, 0_at);
  EXPECT_EQ(leader_after(0s), b1);
}

}  // namespace
}  // namespace paceline
