#include "protocol/find_coordinator.h"
#include "protocol/internal_topics.h"
#include "protocol/offset_commit.h"
#include "protocol/offset_fetch.h"
#include "protocol/unregister_broker.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

const Layout one_coordinator{
    .node = {{"offsets.topic.num.partitions", "1"}, {"log.dir.reserved.bytes", "0"}}};

const PartitionRecord& offsets_partition(Scenario& s) {
  return s.metadata().partition(*s.metadata().find_topic(offsets_topic), 0);
}

NodeId coordinator_according_to(Scenario& s, NodeId broker) {
  return s.client()
      .call(broker, FindCoordinatorRequest{.keys = {"billing"}})
      ->coordinators.at(0)
      .node.value();
}

ErrorCode commit_offset(Scenario& s, NodeId coordinator, Offset offset) {
  OffsetCommitRequest request{.group = "billing"};
  request.topics.push_back(
      {.id = s.partition().id.topic, .partitions = {{0, offset, LeaderEpoch{4}, "note"}}});
  return s.client().call(coordinator, request)->topics.at(0).partitions.at(0).error;
}

OffsetFetchResponse::Group fetch_offsets(Scenario& s, NodeId coordinator) {
  return s.client().call(coordinator, OffsetFetchRequest{.groups = {{"billing"}}})->groups.at(0);
}

TEST(Coordinator, AnAcknowledgedCommitSurvivesItsDeathWithEveryField) {
  Scenario s{one_coordinator};
  const NodeId first = coordinator_according_to(s, b1);
  ASSERT_EQ(commit_offset(s, first, Offset{17}), ErrorCode::none);
  s.kill({first});
  ASSERT_TRUE(s.eventually([&] { return offsets_partition(s).leader != first; }));
  const NodeId second = coordinator_according_to(s, *offsets_partition(s).leader);

  const FetchedOffsets::Partition expected{0, Offset{17}, LeaderEpoch{4}, "note"};
  EXPECT_TRUE(fetch_offsets(s, second).topics.at(0).partitions.at(0) == expected);
}

TEST(Coordinator, ACommitThatIsNotReplicatedIsNeitherAcknowledgedNorShown) {
  Layout patient = one_coordinator;
  patient.node["leader.handover.timeout.ms"] = "60000";
  Scenario s{patient};
  const NodeId coordinator = coordinator_according_to(s, b1);
  ASSERT_EQ(commit_offset(s, coordinator, Offset{1}), ErrorCode::none);
  s.block(coordinator, without(Nodes{b1, b2, b3}, {coordinator}));

  EXPECT_EQ(commit_offset(s, coordinator, Offset{2}), ErrorCode::coordinator_not_available);
  EXPECT_EQ(fetch_offsets(s, coordinator).error, ErrorCode::coordinator_not_available);
}

TEST(Coordinator, DamageThatNobodyCanRepairCostsOnlyTheCommitsInIt) {
  Layout unreplicated = one_coordinator;
  unreplicated.node["offsets.topic.replication.factor"] = "1";
  Scenario s{unreplicated};
  const NodeId coordinator = coordinator_according_to(s, b1);
  for (const Offset offset : {Offset{1}, Offset{2}})
    ASSERT_EQ(commit_offset(s, coordinator, offset), ErrorCode::none);
  s.stop({coordinator});
  s.rot(coordinator, offsets_partition(s).id, Offset{0});
  s.start({coordinator});

  ASSERT_TRUE(s.eventually([&] { return s.logged("groups go on without them"); }));
  EXPECT_EQ(fetch_offsets(s, coordinator).topics.at(0).partitions.at(0).offset, Offset{2});
  EXPECT_EQ(commit_offset(s, coordinator, Offset{3}), ErrorCode::none);
}

TEST(Coordinator, TheOffsetsTopicGrowsWithTheCluster) {
  Scenario s{{.node = one_coordinator.node, .replicas = {b1}}};
  s.stop({b2, b3});
  for (const NodeId id : {b2, b3})
    ASSERT_EQ(s.client().call(b1, UnregisterBrokerRequest{id})->error, ErrorCode::none);
  ASSERT_EQ(commit_offset(s, coordinator_according_to(s, b1), Offset{5}), ErrorCode::none);
  EXPECT_EQ(offsets_partition(s).replicas, Nodes{b1});

  s.start({b2, b3});
  ASSERT_TRUE(s.eventually([&] { return offsets_partition(s).isr.size() == 3; }));
  EXPECT_EQ(offsets_partition(s).min_isr, 2);
  s.kill({b1});
  ASSERT_TRUE(s.eventually([&] { return offsets_partition(s).leader != b1; }));
  EXPECT_EQ(fetch_offsets(s, coordinator_according_to(s, b2)).topics.at(0).partitions.at(0).offset,
            Offset{5});
}

}  // namespace
}  // namespace paceline::sim
