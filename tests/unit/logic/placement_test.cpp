#include "controller/placement.h"

#include <set>

#include "tests/unit/logic/controller_fixture.h"

namespace paceline {
namespace {

struct ReplicaPlacement : testing::Test, ControlledCluster {
  using Counts = std::map<NodeId, int>;

  static Counts count(const Placement& placement, std::size_t first_replicas) {
    Counts counts;
    for (const Nodes& replicas : placement) {
      for (std::size_t i = 0; i < first_replicas; ++i) ++counts[replicas.at(i)];
    }
    return counts;
  }
  Counts each(int share) const {
    Counts counts;
    image.for_each_broker(
        [&](const BrokerRecord& broker) { counts[broker.description.id] = share; });
    return counts;
  }
};

TEST_F(ReplicaPlacement, LeadersAndReplicasAreSpreadEvenly) {
  start_in_racks("aaaaa");
  const Placement placement = must(place_replicas(image, 20, 3));
  EXPECT_EQ(count(placement, 1), each(4));
  EXPECT_EQ(count(placement, 3), each(12));
  EXPECT_TRUE(check_placement(image, placement, 3));
}

TEST_F(ReplicaPlacement, ABrokersPartitionsFailOverToDifferentBrokers) {
  start_in_racks("aaaa");
  std::set<NodeId> heirs;
  for (const Nodes& replicas : must(place_replicas(image, 12, 2))) {
    if (replicas[0] == b1) heirs.insert(replicas[1]);
  }
  EXPECT_EQ(heirs.size(), 3);
}

TEST_F(ReplicaPlacement, SmallTopicsDoNotPileUpOnOneBroker) {
  start_in_racks("aaa");
  for (const char* name : {"a", "b", "c"}) {
    commit([&](Draft& draft) { decide(draft, CreateTopicsRequest{.topics = {{name, 1, 1}}}); });
  }
  Counts leaders;
  image.for_each_partition([&](const PartitionRecord& record) { ++leaders[*record.leader]; });
  EXPECT_EQ(leaders, each(1));
}

TEST_F(ReplicaPlacement, EveryPartitionSpansTheRacksAndLoadStaysEven) {
  start_in_racks("aabbcc");
  const Placement placement = must(place_replicas(image, 12, 3));
  for (const Nodes& replicas : placement) {
    std::set<std::string> racks;
    for (const NodeId id : replicas) racks.insert(*image.find_broker(id)->description.rack);
    EXPECT_EQ(racks.size(), 3);
  }
  EXPECT_EQ(count(placement, 1), each(2));
  EXPECT_EQ(count(placement, 3), each(6));
}

TEST_F(ReplicaPlacement, AFencedBrokerIsUsedOnlyWhenNeededAndNeverLeads) {
  start_in_racks("aaa");
  fence(b2);
  EXPECT_FALSE(count(must(place_replicas(image, 6, 2)), 2).contains(b2));
  for (const Nodes& replicas : must(place_replicas(image, 6, 3))) EXPECT_EQ(replicas.back(), b2);
}

TEST_F(ReplicaPlacement, NeedsEnoughBrokersAndOneThatIsAlive) {
  start_in_racks("a");
  EXPECT_EQ(code_of(place_replicas(image, 1, 2)), ErrorCode::invalid_replication_factor);
  fence(b1);
  EXPECT_EQ(code_of(place_replicas(image, 1, 1)), ErrorCode::invalid_replication_factor);
}

TEST_F(ReplicaPlacement, ADrainedBrokerComesLastAndARetiringOneNotAtAll) {
  start_in_racks("aaa");
  commit([&](Draft& draft) {
    ClusterRecord cluster = image.cluster();
    cluster.drained = {b1};
    cluster.retiring = {b2};
    draft.put(cluster);
  });
  EXPECT_THAT(must(place_replicas(image, 6, 2)), testing::Each(Nodes{b3, b1}));
  EXPECT_THAT(complaint_of(place_replicas(image, 1, 3)), HasSubstr("decommissioned"));

  commit([&](Draft& draft) { decide(draft, CreateTopicsRequest{.topics = {{"t", 1, -1}}}); });
  ASSERT_NE(image.find_topic("t"), nullptr) << "the default factor fits the brokers that stay";
  EXPECT_EQ(image.partition(*image.find_topic("t"), 0).replicas, (Nodes{b3, b1}));
}

TEST_F(ReplicaPlacement, AUsersOwnAssignmentIsChecked) {
  start_in_racks("aaa");
  fence(b2);
  fence(b3);
  const auto complaint = [&](const Nodes& replicas) {
    return complaint_of(check_placement(image, {replicas}, 2));
  };
  EXPECT_THAT(complaint({b1}), HasSubstr("1 replicas"));
  EXPECT_THAT(complaint({b1, b1}), HasSubstr("twice"));
  EXPECT_THAT(complaint({b1, NodeId{9}}), HasSubstr("not registered"));
  EXPECT_THAT(complaint({b2, b3}), HasSubstr("fenced"));
}

}  // namespace
}  // namespace paceline
