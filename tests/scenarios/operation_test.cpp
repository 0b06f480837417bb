#include "metadata/operation.h"

#include "controller/balancing.h"
#include "inspection/own_requests.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

template <typename Request>
ErrorCode ask_broker(Scenario& s, NodeId broker, const Request& request) {
  return s.client().call(broker, request).value().error;
}

// One move at a time.
void start_decommission(Scenario& s, NodeId broker, std::int64_t bytes_per_second) {
  const StartOperationRequest request{{.kind = OperationKind::decommission,
                                       .broker = broker,
                                       .most_at_once = 1,
                                       .bytes_per_second = bytes_per_second},
                                      plan_decommission(s.metadata(), {}, broker).value()};
  ASSERT_EQ(ask_broker(s, b1, request), ErrorCode::none);
}

const OperationRecord& operation_in(const Scenario& s) {
  return s.metadata().cluster().operation.value();
}

TEST(Draining, ADrainedBrokerLeadsOnlyWhileNoOtherCan) {
  Scenario s{{.node = {{"leader.imbalance.check.interval.seconds", "1"}}}};
  ASSERT_EQ(ask_broker(s, b2, SetDrainedRequest{b1, true}), ErrorCode::none);
  EXPECT_TRUE(s.always([&] { return s.partition().leader == b2 && s.in_isr(b1); }, 3s));
  EXPECT_TRUE(s.reached(Mark::leader_drained));
  s.write({"one"});

  s.stop({b2});
  EXPECT_EQ(s.partition().leader, b3);
  s.stop({b3});
  EXPECT_EQ(s.partition().leader, b1);
  s.start({b3});
  ASSERT_TRUE(s.leader_becomes(b3, 1s));

  ASSERT_EQ(ask_broker(s, b3, SetDrainedRequest{b1, false}), ErrorCode::none);
  EXPECT_TRUE(s.leader_becomes(b1, 0s));
  EXPECT_EQ(s.read(), Values{"one"});
  EXPECT_EQ(ask_broker(s, b1, SetDrainedRequest{c1, true}), ErrorCode::broker_id_not_registered);
}

TEST(Decommission, ItKeepsToItsRateAndGoesOnUnderAnotherController) {
  Scenario s{{.controllers = 3, .replicas = {b1, b2}, .partitions = 3}};
  const Values records = numbered(20, 1000);
  for (const std::int32_t index : {0, 1, 2}) s.write(records, {.partition = index});
  const Instant began = s.now();
  start_decommission(s, b2, 10'000);
  ASSERT_TRUE(s.eventually([&] { return operation_in(s).settled == 1; }));
  s.kill({*s.metadata().cluster().controller});

  ASSERT_TRUE(s.eventually([&] { return s.reached(Mark::operation_finished); }));
  EXPECT_NEAR(static_cast<double>(to_millis(s.now() - began)), 6500, 1500);
  s.run_for(100ms);
  for (const std::int32_t index : {0, 1, 2}) {
    EXPECT_THAT(s.partition(index).isr, testing::UnorderedElementsAre(b1, b3));
    EXPECT_EQ(s.stored(b3, index), records);
  }
}

TEST(Decommission, CancellingKeepsTheMovesThatAreOverAndTakesBackTheRest) {
  Scenario s{{.replicas = {b2, b1}, .partitions = 3}};
  s.write(numbered(50, 1000), {.partition = 1});
  start_decommission(s, b2, 10'000);
  ASSERT_TRUE(s.eventually([&] { return is_being_reassigned(s.partition(1)); }));
  EXPECT_EQ(ask_broker(s, b1, SetDrainedRequest{b2, false}), ErrorCode::invalid_request);

  ASSERT_EQ(ask_broker(s, b1, CancelOperationRequest{}), ErrorCode::none);
  EXPECT_TRUE(s.reached(Mark::operation_cancelled));
  s.run_for(10s);
  EXPECT_THAT(s.partition(0).replicas, testing::UnorderedElementsAre(b1, b3));
  EXPECT_EQ(s.partition(1).replicas, (Nodes{b2, b1}));
  EXPECT_EQ(s.partition(2).replicas, (Nodes{b2, b1}));
  EXPECT_FALSE(s.metadata().is_drained(b2));
  EXPECT_EQ(s.read(1), numbered(50, 1000));
}

TEST(Decommission, TheBrokerIsUnregisteredOnceItIsEmptyAndHasStopped) {
  Scenario s{{.replicas = {b2, b1}}};
  s.write({"one"});
  start_decommission(s, b2, 0);
  ASSERT_TRUE(s.eventually([&] { return !s.has_log(b2); }));
  EXPECT_EQ(s.client().reassign(b1, Nodes{b1, b2}), ErrorCode::invalid_replica_assignment);
  EXPECT_TRUE(s.always([&] { return s.is_active(b2); }, 5s));

  s.stop({b2});
  EXPECT_TRUE(s.eventually([&] { return s.metadata().find_broker(b2) == nullptr; }, 1s));
  s.write({"two"});
  EXPECT_TRUE(s.all_replicas_hold({"one", "two"}));

  s.start({b2});
  EXPECT_FALSE(s.metadata().is_drained(b2)) << "it comes back as a new broker";
}

TEST(Decommission, ADeadBrokerIsReplacedAndUnregistered) {
  Scenario s{{.replicas = {b1, b2}}};
  s.write({"one"});
  s.kill({b2});
  ASSERT_TRUE(s.isr_becomes({b1}));
  start_decommission(s, b2, 0);
  EXPECT_TRUE(s.eventually([&] { return s.metadata().find_broker(b2) == nullptr; }));
  EXPECT_EQ(s.stored(b3), Values{"one"});
}

TEST(ForcedElection, ItTakesOnlyTheChoiceThatWasShownAndLosesWhatThatReplicaLacks) {
  Scenario s;
  s.write({"kept"});
  s.stop({b3});
  s.write({"lost"});
  const auto force = [&](NodeId id, LeaderEpoch epoch) {
    return ask_broker(s, b3, ForceElectionRequest{s.partition().id, epoch, id});
  };
  const LeaderEpoch earlier = s.partition().leader_epoch;
  s.stop({b2, b1});
  s.start({b3});
  const LeaderEpoch shown = s.partition().leader_epoch;
  EXPECT_EQ(force(b3, earlier), ErrorCode::fenced_leader_epoch);
  EXPECT_EQ(force(b1, shown), ErrorCode::eligible_leaders_not_available);
  ASSERT_FALSE(s.partition().leader);

  ASSERT_EQ(force(b3, shown), ErrorCode::none);
  EXPECT_EQ(force(b3, shown), ErrorCode::none) << "a request may be sent twice";
  EXPECT_EQ(force(b1, shown), ErrorCode::election_not_needed);
  EXPECT_EQ(s.metadata().history().totals().unclean_elections, 1);
  s.start({b1, b2});
  EXPECT_TRUE(s.all_replicas_hold({"kept"}));
}

TEST(Inspection, DigestsShowAReplicaThatDiffersAndFindRot) {
  Scenario s;
  s.write(numbered(3));
  const auto digest = [&](NodeId id, Offset from, Offset limit) {
    return s.client().call(id, DigestLogRequest{s.partition().id, from, limit}).value();
  };
  const DigestLogResponse whole = digest(b1, Offset{0}, Offset{3});
  EXPECT_EQ(whole.end, Offset{3});
  EXPECT_EQ(digest(b2, Offset{0}, Offset{3}), whole);
  EXPECT_EQ(digest(b3, Offset{0}, Offset{1}).digest + digest(b3, Offset{1}, Offset{3}).digest,
            whole.digest);
  EXPECT_EQ(digest(b1, Offset{3}, Offset{4}).error, ErrorCode::offset_out_of_range);

  s.stop({b3});
  s.rot(b3, Offset{1});
  s.cut_off(b1, {b2, b3, c1});
  s.write({"old"}, leader_only);
  s.start({b3});
  EXPECT_EQ(digest(b3, Offset{1}, Offset{3}).error, ErrorCode::kafka_storage_error);
  ASSERT_TRUE(s.leader_becomes(b2));
  s.write({"new"}, leader_only);
  EXPECT_NE(digest(b1, Offset{3}, Offset{4}).digest, digest(b2, Offset{3}, Offset{4}).digest);
  EXPECT_TRUE(s.eventually([&] { return s.reached(Mark::damage_repaired); }));
}

TEST(Inspection, ALeaderReportsHowFarBehindEachFollowerIs) {
  Scenario s;
  s.write({"one"});
  s.pause({b3});
  s.write(numbered(4, 1000), leader_only);
  s.run_for(500ms);
  const auto answer = s.client().call(b1, InspectBrokerRequest{.all_replicas = true}).value();
  const ReplicaStatus& status = answer.replicas.at(0);
  EXPECT_EQ(status.high_watermark, Offset{1});
  EXPECT_EQ(status.followers.at(0), (ReplicaStatus::Follower{b2, Offset{5}}));
  EXPECT_EQ(status.followers.at(1).end, Offset{1});
  EXPECT_NEAR(static_cast<double>(status.followers.at(1).lag_ms), 550, 50);
  EXPECT_NEAR(static_cast<double>(status.followers.at(1).lag_bytes), 4000, 600);
  EXPECT_EQ(answer.totals.records_in, 5);
  EXPECT_EQ(answer.weak_writes.at(0).acks, 1);
}

}  // namespace
}  // namespace paceline::sim
