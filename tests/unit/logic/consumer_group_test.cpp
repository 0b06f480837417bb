#include "tests/unit/logic/groups_fixture.h"

namespace paceline {
namespace {

using Indexes = std::vector<std::int32_t>;

class NewerProtocol : public testing::Test, public CoordinatedGroups {
 protected:
  struct Consumer {
    std::string id;
    std::optional<std::string> instance;
    std::optional<std::string> pattern;
    std::int32_t epoch = 0;
    std::vector<PartitionsOfTopic> owned;

    Indexes partitions() const { return owned.empty() ? Indexes{} : owned[0].partitions; }
  };

  ErrorCode beat(Consumer& consumer) {
    ConsumerGroupHeartbeatRequest request{
        "g",
        consumer.id,
        consumer.epoch,
        consumer.instance,
        {},
        20'000,
        std::vector<std::string>(consumer.pattern ? 0 : 1, "orders"),
        consumer.pattern,
        {},
        consumer.owned};
    const auto outcome = ask<ConsumerGroupHeartbeatResponse>([&](auto answer) {
                           table->heartbeat(request, {1}, answer);
                         })->value();
    if (outcome) consumer.epoch = outcome->member_epoch;
    if (outcome && outcome->assignment) consumer.owned = outcome->assignment->topics;
    return code_of(outcome);
  }

  Consumer first{"first"};
  Consumer second{"second"};
};

TEST_F(NewerProtocol, APartitionMovesOnlyOnceItsHolderHasGivenItUpEvenAcrossFailovers) {
  ASSERT_EQ(beat(first), ErrorCode::none);
  EXPECT_EQ(first.partitions(), (Indexes{0, 1, 2, 3}));
  beat(second);
  const std::int32_t old_epoch = first.epoch;
  beat(first);
  EXPECT_EQ(first.partitions(), (Indexes{2, 3}));
  fail_over();
  beat(second);
  EXPECT_EQ(second.partitions(), Indexes{});
  EXPECT_EQ(commit("first", old_epoch, 0), ErrorCode::none);

  beat(first);
  beat(second);
  EXPECT_EQ(second.partitions(), (Indexes{0, 1}));
  EXPECT_EQ(state(), "Stable");
  EXPECT_EQ(commit("first", old_epoch, 0), ErrorCode::stale_member_epoch);
  EXPECT_EQ(commit("first", old_epoch, 3), ErrorCode::none);
}

TEST_F(NewerProtocol, PartitionsThatDoNotFitInMemoryWaitForRoom) {
  first.pattern = ".*";
  beat(first);
  world.most_bytes = 100 * kib;
  put_topic("wide", Uuid{2, 2}, 5000);
  ASSERT_EQ(beat(first), ErrorCode::none);
  EXPECT_LE(world.bytes_used, 125 * kib);
  EXPECT_EQ(first.partitions(), (Indexes{0, 1, 2, 3}));
  EXPECT_EQ(beat(second), ErrorCode::group_max_size_reached);

  world.most_bytes = 10 * mib;
  pass(1s);
  beat(first);
  EXPECT_EQ(first.owned.at(1).partitions.size(), 5000);
}

TEST_F(NewerProtocol, ALargeGroupDividesItsPartitionsOnceForJoinsThatComeTogether) {
  world.most_bytes = 100 * mib;
  put_topic("orders", orders, 30'000);
  Consumer third{"third"};
  for (Consumer* consumer : {&first, &second, &third}) ASSERT_EQ(beat(*consumer), ErrorCode::none);
  EXPECT_EQ(state(), "Assigning");
  pass(1s);
  for (Consumer* consumer : {&first, &first, &third}) beat(*consumer);
  EXPECT_EQ(third.partitions().size(), 10'000);
}

TEST_F(NewerProtocol, APatternThatWouldBeSlowToMatchIsRefused) {
  first.pattern = "(?:.?){1000}";
  EXPECT_EQ(beat(first), ErrorCode::invalid_regular_expression);
}

TEST_F(NewerProtocol, AClassicJoinThatIsRefusedDoesNotHastenExpiry) {
  beat(first);
  commit("first", first.epoch);
  world.wall_time = Timestamp{raw(world.wall_time) + (2 * world.settings.retention_millis)};
  first.epoch = -1;
  beat(first);
  const auto joined = ask<JoinGroupResponse>(
      [&](auto answer) { table->join({.group = "g", .session_timeout_ms = 10'000}, {}, answer); });
  ASSERT_EQ(code_of(joined->value()), ErrorCode::inconsistent_group_protocol);
  pass(1h);
  EXPECT_TRUE(has_offsets());
}

TEST_F(NewerProtocol, AMemberThatNeverGivesUpAPartitionIsRemoved) {
  beat(first);
  beat(second);
  for (int beats = 0; beats < 2; ++beats) {
    Consumer stubborn = first;
    ASSERT_EQ(beat(stubborn), ErrorCode::none);
    pass(10s);
  }
  EXPECT_EQ(beat(first), ErrorCode::unknown_member_id);
  beat(second);
  EXPECT_EQ(second.partitions(), (Indexes{0, 1, 2, 3}));
}

TEST_F(NewerProtocol, AStaticMemberGetsItsPartitionsBackOnlyAfterLeaving) {
  first.instance = second.instance = "pod-0";
  beat(first);
  EXPECT_EQ(beat(second), ErrorCode::unreleased_instance_id);
  const std::int32_t epoch = std::exchange(first.epoch, -2);
  ASSERT_EQ(beat(first), ErrorCode::none);
  fail_over();
  ASSERT_EQ(beat(second), ErrorCode::none);
  EXPECT_EQ(second.epoch, epoch);
  EXPECT_EQ(second.partitions(), (Indexes{0, 1, 2, 3}));
  first.epoch = epoch;
  EXPECT_EQ(beat(first), ErrorCode::fenced_instance_id);
}

TEST_F(NewerProtocol, APatternTakesInTopicsThatAreCreatedOrGrownLater) {
  first.pattern = "(";
  EXPECT_EQ(beat(first), ErrorCode::invalid_regular_expression);
  EXPECT_EQ(state(), "gone");
  first.pattern = "re.*s";
  beat(first);
  EXPECT_EQ(first.partitions(), Indexes{});
  put_topic("refunds", Uuid{2, 2}, 1);
  put_topic("refunds-eu", Uuid{3, 3}, 1);
  beat(first);
  put_topic("refunds", Uuid{2, 2}, 2);
  beat(first);
  EXPECT_EQ(first.owned.size(), 1);
  EXPECT_EQ(first.partitions(), (Indexes{0, 1}));
}

TEST(Assignors, UniformGivesEachPartitionToOneSubscriberEvenlyAndMovesFew) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random{seed};
    PartitionCounts topics;
    std::vector<Uuid> all;
    std::size_t total = 0;
    for (std::uint64_t id = random.between(1U, 4U); id > 0; --id) {
      total += static_cast<std::size_t>(topics[all.emplace_back(id, id)] = random.between(1, 20));
    }
    std::vector<Subscriber> members(random.between(1U, 8U), {all});
    assign_uniformly(topics, members);
    const std::vector<Subscriber> before = members;
    members.push_back({all});
    assign_uniformly(topics, members);

    PartitionSet given;
    std::size_t moved = 0;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const PartitionSet& share = members[i].share;
      EXPECT_LE(share.size() - (total / members.size()), 1) << "seed " << seed;
      for (const PartitionId id : share) {
        EXPECT_TRUE(given.insert(id).second);
        moved += i == before.size() || !before[i].share.contains(id) ? 1 : 0;
      }
    }
    EXPECT_EQ(given.size(), total);
    EXPECT_LE(moved, (total / members.size()) + 1) << "seed " << seed;
  }
}

TEST(Assignors, RangeCutsTopicsOfOneSizeAlike) {
  const Uuid left{1, 1};
  const Uuid right{2, 2};
  std::vector<Subscriber> members(2, {{left, right}});
  assign_ranges({{left, 3}, {right, 3}}, members);
  EXPECT_TRUE(members[1].share == (PartitionSet{{left, 2}, {right, 2}}));
  EXPECT_EQ(members[0].share.size(), 4);
}

}  // namespace
}  // namespace paceline
