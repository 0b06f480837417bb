#include "controller/operations.h"

#include "controller/calls.h"
#include "controller/isr_proposals.h"
#include "controller/reassignments.h"
#include "metadata/checked_apply.h"
#include "metadata/operation.h"
#include "tests/unit/logic/controller_fixture.h"

namespace paceline {
namespace {

// Three partitions on brokers 1 and 2, and a plan to put broker 3 in the place of 2.
struct Operating : testing::Test, ControlledCluster {
  Operating() {
    start_in_racks("aaa");
    const CreateTopicsRequest create{
        .topics = {
            {.name = "orders", .assignments = {{0, {b1, b2}}, {1, {b1, b2}}, {2, {b1, b2}}}}}};
    commit([&](Draft& draft) { decide(draft, create); });
    for (const std::int32_t index : {0, 1, 2})
      plan.moves.push_back({record(index).id, {b1, b2}, {b3, b1}});
  }

  PartitionRecord record(std::int32_t index) const {
    return image.partition(*image.find_topic("orders"), index);
  }
  template <typename Request>
  Refusable<> ask(const Request& request) {
    Refusable<> outcome;
    commit([&](Draft& draft) { outcome = carry_out(draft, request); });
    return outcome;
  }
  void catch_up(std::int32_t index) {
    const IsrProposal proposal{
        record(index).id, record(index).epoch, {{b1}, {b2}, {b3, epoch_of(b3)}}};
    commit([&](Draft& draft) { decide_isr_proposal(draft, b1, proposal); });
    commit(advance_operation);
  }

  StartOperationRequest plan{
      {.kind = OperationKind::decommission, .broker = b2, .most_at_once = 2}};
};

TEST_F(Operating, OnlySoManyMovesRunAtOnceAndASlowOneHoldsUpNoOther) {
  ASSERT_TRUE(ask(plan));
  EXPECT_FALSE(is_being_reassigned(record(2)));
  catch_up(1);
  EXPECT_TRUE(is_being_reassigned(record(2)));
  catch_up(2);
  EXPECT_NE(running_operation(image), nullptr);
  catch_up(0);
  EXPECT_EQ(image.cluster().operation->state, OperationState::finished);
  EXPECT_EQ(record(0).replicas, (Nodes{b3, b1}));
  EXPECT_EQ(record(0).leader, b3);
}

TEST_F(Operating, OneWhosePlanAnOlderReleaseLeftOutOfItsSnapshotIsForgotten) {
  ASSERT_TRUE(ask(plan));
  MetadataDelta by_older_release = image.snapshot();
  by_older_release.planned_moves.reset();
  by_older_release.cluster->operation.reset();
  const Image restored = must(checked_apply({}, by_older_release, image.index()));

  const Image next =
      must(checked_apply(restored, {.cluster = image.cluster()}, successor(image.index())));

  EXPECT_FALSE(next.cluster().operation);
  EXPECT_TRUE(is_being_reassigned(*next.find_partition(record(0).id)));
}

TEST(ControllerCalls, OnlyWhatAControllerKnowsIsSentToIt) {
  const ControllerActive older{};
  const ControllerActive present{.calls = known_calls()};
  const Call drain{.api_key = SetDrainedRequest::api.key};
  Call create{.api_key = CreateTopicsRequest::api.key, .version = 7};
  EXPECT_TRUE(knows_call(present, drain));
  EXPECT_FALSE(knows_call(older, drain));
  EXPECT_TRUE(knows_call(older, create));
  create.version = CreateTopicsRequest::api.max_version + 1;
  EXPECT_FALSE(knows_call(present, create));
}

TEST_F(Operating, ARequestThatComesTwiceCountsOnceAndNoOtherMayStartMeanwhile) {
  ASSERT_TRUE(ask(plan));
  catch_up(0);
  EXPECT_TRUE(ask(plan));
  EXPECT_EQ(image.cluster().operation->settled, 1);
  plan.operation.started_at = Timestamp{1};
  EXPECT_THAT(complaint_of(ask(plan)), HasSubstr("Another"));
  EXPECT_FALSE(ask(CancelOperationRequest{Timestamp{1}}));
  EXPECT_NE(running_operation(image), nullptr);
}

TEST_F(Operating, WhatSomebodyElseHasDoneToAPartitionStands) {
  ASSERT_TRUE(ask(plan));
  const AlterPartitionReassignmentsRequest request{.topics = {{"orders", {{2, Nodes{b1}}}}}};
  commit([&](Draft& draft) { decide(draft, request); });
  catch_up(0);
  catch_up(1);
  EXPECT_EQ(image.cluster().operation->state, OperationState::finished);
  EXPECT_EQ(record(2).replicas, Nodes{b1});
}

TEST_F(Operating, AFaultyPlanIsRefusedWithItsFault) {
  const auto complaint = [&](const std::function<void(StartOperationRequest&)>& spoil) {
    StartOperationRequest request = plan;
    spoil(request);
    return complaint_of(ask(request));
  };
  using Plan = StartOperationRequest;
  EXPECT_THAT(complaint([](Plan& p) { p.operation.broker.reset(); }), HasSubstr("of one broker"));
  EXPECT_THAT(complaint([](Plan& p) { p.operation.broker = NodeId{9}; }), HasSubstr("9 is not"));
  EXPECT_THAT(complaint([](Plan& p) { p.operation.most_at_once = 0; }), HasSubstr("one move"));
  EXPECT_THAT(complaint([](Plan& p) { p.operation.bytes_per_second = -1; }), HasSubstr("rate"));
  EXPECT_THAT(complaint([](Plan& p) { p.moves[1].to = {b3}; }), HasSubstr("orders-1 would lower"));
  EXPECT_THAT(complaint([](Plan& p) { p.moves[1].to = {b3, b2}; }), HasSubstr("names the broker"));
  EXPECT_THAT(complaint([](Plan& p) { p.moves[1] = p.moves[0]; }), HasSubstr("orders-0 twice"));
  EXPECT_THAT(complaint([](Plan& p) { p.moves[1].from = {b2, b1}; }), HasSubstr("has changed"));
  EXPECT_THAT(complaint([](Plan& p) { p.moves.pop_back(); }), HasSubstr("would leave orders-2"));
  EXPECT_FALSE(image.cluster().operation);
  EXPECT_FALSE(image.is_retiring(b2));
}

}  // namespace
}  // namespace paceline
