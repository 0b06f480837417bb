#include "protocol/incremental_alter_configs.h"
#include "protocol/unregister_broker.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

bool replicas_become(Scenario& s, const Nodes& replicas) {
  return s.eventually(
      [&] { return s.partition().replicas == replicas && !is_being_reassigned(s.partition()); });
}

TEST(Reassignment, AReplicaThatGoesAndComesBackIsAdmittedOnlyOnceItHasCopiedTheLogAgain) {
  Scenario s;
  s.write(numbered(3));
  s.cut_off(b1, {c1});  // So that it hears of both changes together.
  s.block(b1, {b3});
  ASSERT_EQ(s.client().reassign(b2, Nodes{b1, b2}), ErrorCode::none);
  ASSERT_TRUE(s.eventually([&] { return !s.has_log(b3); }));
  ASSERT_EQ(s.client().reassign(b2, Nodes{b1, b2, b3}), ErrorCode::none);
  s.heal();

  ASSERT_TRUE(s.eventually([&] { return s.in_isr(b3); }));
  EXPECT_EQ(s.stored(b3), numbered(3));
}

TEST(Reassignment, TheOldReplicaStaysUntilEnoughOfTheOthersAreInSync) {
  Scenario s{{.replicas = {b1, b2}}};
  s.write(numbered(3));
  s.stop({b2});
  ASSERT_EQ(s.client().reassign(b1, Nodes{b2, b3}), ErrorCode::none);
  ASSERT_TRUE(s.isr_becomes({b3, b1}));
  s.write({"r3"});
  EXPECT_TRUE(s.reached(Mark::reassignment_waited_for_min_isr));
  EXPECT_TRUE(s.always([&] { return s.has_log(b1); }, 2s));

  // Only b1 would be left with what b3 helped to commit.
  EXPECT_EQ(s.client().reassign(b1, std::nullopt), ErrorCode::invalid_replica_assignment);

  s.start({b2});
  ASSERT_TRUE(replicas_become(s, {b2, b3}));
  EXPECT_TRUE(s.all_replicas_hold(numbered(4)));
  EXPECT_TRUE(s.eventually([&] { return !s.has_log(b1); }));
}

TEST(Reassignment, WritesGoOnWhileTheReplicationFactorRises) {
  Scenario s{{.replicas = {b1}}};
  s.stop({b3, b2});
  ASSERT_EQ(s.client().reassign(b1, Nodes{b1, b2, b3}), ErrorCode::none);
  s.write({"one"});
  EXPECT_EQ(s.partition().min_isr, 1);
  s.start({b2, b3});
  ASSERT_TRUE(replicas_become(s, {b1, b2, b3}));
  EXPECT_EQ(s.partition().min_isr, 2);
}

TEST(Reassignment, AThrottledMoveKeepsToItsRateAndCanBeCancelled) {
  Scenario s{{.replicas = {b1, b2}, .topic = {{"follower.replication.throttled.replicas", "0:3"}}}};
  s.write(numbered(100, 1000));
  IncrementalAlterConfigsRequest throttle;
  throttle.resources.push_back(
      {ResourceType::broker,
       "3",
       {{"follower.replication.throttled.rate", ConfigOperation::set, "10000"}}});
  ASSERT_EQ(s.client().call(b1, throttle)->resources.at(0).error, ErrorCode::none);

  ASSERT_EQ(s.client().reassign(b1, Nodes{b1, b3}), ErrorCode::none);
  s.run_for(5s);
  EXPECT_NEAR(static_cast<double>(s.stored(b3).size()), 48, 5);
  s.write({"in sync replicas are not held up"});

  ASSERT_EQ(s.client().reassign(b1, std::nullopt), ErrorCode::none);
  EXPECT_TRUE(replicas_become(s, {b1, b2}));
  EXPECT_TRUE(s.eventually([&] { return !s.has_log(b3); }));
  EXPECT_EQ(s.client().reassign(b1, std::nullopt), ErrorCode::no_reassignment_in_progress);
}

TEST(Reassignment, ABrokerIsUnregisteredOnlyOnceItIsStoppedAndEmpty) {
  Scenario s;
  const auto unregister = [&] { return s.client().call(b1, UnregisterBrokerRequest{b3})->error; };
  s.stop({b3});
  EXPECT_EQ(unregister(), ErrorCode::invalid_request);
  ASSERT_EQ(s.client().reassign(b1, Nodes{b1, b2}), ErrorCode::none);
  s.start({b3});
  EXPECT_EQ(unregister(), ErrorCode::invalid_request);
  s.stop({b3});
  EXPECT_EQ(unregister(), ErrorCode::none);
  EXPECT_EQ(unregister(), ErrorCode::broker_id_not_registered);
  s.write({"one"});
  s.start({b3});
}

}  // namespace
}  // namespace paceline::sim
