#include "controller/balancing.h"

#include <set>

#include "base/ranges.h"
#include "tests/unit/logic/controller_fixture.h"

namespace paceline {
namespace {

struct Balancing : testing::Test, ControlledCluster {
  using Moves = std::vector<PlannedMove>;
  using Shares = std::vector<std::int64_t>;  // Of brokers 1 and up.

  // Each partition's replicas follow one another round the ring.
  Uuid add_topic(const std::string& name, std::int32_t partitions, std::size_t factor, Nodes ring) {
    const Uuid id{7, ++topics};
    MetadataDelta delta{.topics = {{id, name, partitions}}};
    for (std::int32_t index = 0; index < partitions; ++index) {
      delta.partitions.push_back(
          {{id, index}, Nodes(ring.begin(), ring.begin() + static_cast<std::ptrdiff_t>(factor))});
      std::ranges::rotate(ring, ring.begin() + 1);
    }
    image.apply(delta, image.index());
    return id;
  }
  void make(const Moves& moves) {
    MetadataDelta delta;
    for (const PlannedMove& move : moves) {
      EXPECT_EQ(move.from, image.find_partition(move.partition)->replicas);
      EXPECT_EQ(std::set(move.to.begin(), move.to.end()).size(), move.to.size());
      EXPECT_GE(move.to.size(), move.from.size());
      delta.partitions.push_back({move.partition, move.to});
    }
    image.apply(delta, image.index());
  }
  // Returns how many replicas it copies.
  std::size_t rebalance(const RebalanceScope& scope = {}) {
    const Moves moves = must(plan_rebalance(image, sizes, scope));
    make(moves);
    EXPECT_THAT(must(plan_rebalance(image, sizes, scope)), testing::IsEmpty()) << "planned again";
    std::size_t copies = 0;
    for (const PlannedMove& move : moves) copies += without(move.to, move.from).size();
    return copies;
  }
  void drain(NodeId id) {
    ClusterRecord cluster = image.cluster();
    cluster.drained.push_back(id);
    image.apply({.cluster = cluster}, image.index());
  }

  Shares shares(const std::function<std::int64_t(const PartitionRecord&, NodeId)>& weigh) const {
    Shares all(image.broker_count());
    image.for_each_partition([&](const PartitionRecord& record) {
      for (const NodeId id : record.replicas) all[raw(id) - 1] += weigh(record, id);
    });
    return all;
  }
  Shares replicas() const {
    return shares([](const PartitionRecord&, NodeId) { return 1; });
  }
  Shares leaders() const {
    return shares(
        [](const PartitionRecord& record, NodeId id) { return record.replicas[0] == id; });
  }
  std::size_t fewest_racks() const {
    std::size_t fewest = SIZE_MAX;
    image.for_each_partition([&](const PartitionRecord& record) {
      std::set<std::string> racks;
      for (const NodeId id : record.replicas)
        racks.insert(*image.find_broker(id)->description.rack);
      fewest = std::min(fewest, racks.size());
    });
    return fewest;
  }
  static double unevenness(const Shares& all) {
    return static_cast<double>(std::ranges::max(all)) / static_cast<double>(std::ranges::min(all));
  }

  static constexpr NodeId b4{4};
  PartitionSizes sizes;
  std::uint64_t topics = 0;
};

TEST_F(Balancing, ABalancedClusterIsLeftAlone) {
  start_in_racks("abc");
  add_topic("orders", 12, 2, {b1, b2, b3});
  EXPECT_THAT(must(plan_rebalance(image, sizes)), testing::IsEmpty());
}

TEST_F(Balancing, ANewBrokerGetsItsShareOfReplicasAndLeadersAndNothingElseIsCopied) {
  start_in_racks("aaaa");
  const Uuid orders = add_topic("orders", 12, 3, {b1, b2, b3});
  add_topic("refunds", 12, 3, {b1, b2, b3});
  EXPECT_EQ(rebalance(), 18);
  EXPECT_THAT(replicas(), testing::Each(18));
  EXPECT_THAT(leaders(), testing::Each(6));
  EXPECT_THAT(
      shares([&](const PartitionRecord& record, NodeId) { return record.id.topic == orders; }),
      testing::Each(9));
}

TEST_F(Balancing, BytesCountForMoreThanReplicas) {
  start_in_racks("aa");
  const Uuid large = add_topic("large", 4, 1, {b1});
  add_topic("empty", 4, 1, {b2});
  for (std::int32_t index = 0; index < 4; ++index) sizes[{large, index}] = 1000 * mib;
  const Moves moves = must(plan_rebalance(image, sizes));
  for (const PlannedMove& move : moves)
    EXPECT_EQ(move.bytes, move.partition.topic == large ? 1000 * mib : 0);
  rebalance();
  EXPECT_THAT(
      shares([&](const PartitionRecord& record, NodeId) { return record.id.topic == large; }),
      testing::Each(2));
}

TEST_F(Balancing, LeadersAreSpreadWithoutCopyingAnything) {
  start_in_racks("aaa");
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) add_topic(name, 1, 3, {b1, b2, b3});
  EXPECT_EQ(rebalance(), 0);
  EXPECT_THAT(leaders(), testing::Each(2));
}

TEST_F(Balancing, ReplicasThatShareARackAreParted) {
  start_in_racks("aabbcc");
  add_topic("orders", 12, 3, {b1, b2, b3, b4});
  rebalance();
  EXPECT_EQ(fewest_racks(), 3);
  EXPECT_THAT(replicas(), testing::Each(6));
}

TEST_F(Balancing, EvenLoadsAreNotBoughtWithARack) {
  start_in_racks("abca");
  add_topic("orders", 12, 3, {b1, b2, b3});
  EXPECT_EQ(rebalance(), 6);
  EXPECT_EQ(fewest_racks(), 3);
  EXPECT_EQ(replicas(), (Shares{6, 12, 12, 6}));
}

TEST_F(Balancing, BrokersThatAreDownOrDrainedGainNothing) {
  start_in_racks("aaaa");
  add_topic("orders", 12, 1, {b1});
  fence(b2);
  drain(b3);
  rebalance();
  EXPECT_EQ(replicas(), (Shares{6, 0, 0, 6}));
}

TEST_F(Balancing, OneTopicCanBeGivenMoreReplicas) {
  start_in_racks("aaa");
  const Uuid orders = add_topic("orders", 6, 1, {b1});
  const Uuid other = add_topic("other", 1, 1, {b1});
  EXPECT_EQ(rebalance({orders, 3}), 12);
  EXPECT_EQ(image.find_partition({other, 0})->replicas, Nodes{b1});
  EXPECT_THAT(complaint_of(plan_rebalance(image, sizes, {orders, 4})),
              HasSubstr("needs 4 brokers"));
}

TEST_F(Balancing, ADecommissionMovesOnlyThatBrokersReplicasAndKeepsTheRacks) {
  start_in_racks("abcaa");
  add_topic("orders", 12, 3, {b1, b2, b3});
  add_topic("elsewhere", 3, 1, {b2});
  const Moves moves = must(plan_decommission(image, sizes, b1));
  EXPECT_EQ(moves.size(), 12);
  for (const PlannedMove& move : moves) EXPECT_EQ(without(move.from, move.to), Nodes{b1});
  make(moves);
  EXPECT_EQ(replicas(), (Shares{0, 15, 12, 6, 6}));
}

TEST_F(Balancing, ARefusalNamesItsCause) {
  start_in_racks("aaa");
  const Uuid orders = add_topic("orders", 1, 3, {b1, b2, b3});
  EXPECT_THAT(complaint_of(plan_decommission(image, sizes, b4)), HasSubstr("not registered"));
  EXPECT_THAT(complaint_of(plan_decommission(image, sizes, b3)), HasSubstr("orders-0 needs 3"));
  image.apply({.partitions = {{.id = {orders, 0}, .replicas = {b1, b2, b3}, .adding = {b3}}}}, {});
  EXPECT_THAT(complaint_of(plan_rebalance(image, sizes)), HasSubstr("is being reassigned"));
}

TEST_F(Balancing, TenThousandPartitionsOfAllSizesEndUpEven) {
  start_in_racks("abcabc");
  Random random{1};
  for (int topic = 0; topic < 100; ++topic) {
    const Uuid id = add_topic(fmt::format("topic{}", topic), 100, 3, {b1, b2, b3});
    const std::int64_t typical = std::int64_t{1} << random.between(10, 32);
    for (std::int32_t index = 0; index < 100; ++index)
      sizes[{id, index}] = random.between(typical / 2, typical);
  }
  EXPECT_LE(rebalance(), 15'000) << "half of all replicas is all that the new brokers could need";
  EXPECT_EQ(fewest_racks(), 3);
  EXPECT_LT(
      unevenness(shares([&](const PartitionRecord& record, NodeId) { return sizes[record.id]; })),
      1.25);
  EXPECT_LT(unevenness(replicas()), 1.25);
  EXPECT_LT(unevenness(leaders()), 1.05);
}

}  // namespace
}  // namespace paceline
