#include "protocol/internal_topics.h"
#include "tests/unit/logic/groups_fixture.h"

namespace paceline {
namespace {

class Classic : public testing::Test, public CoordinatedGroups {
 protected:
  Pending<JoinGroupResponse> join(const std::string& member,
                                  const std::vector<std::string>& protocols = {"range"},
                                  const std::optional<std::string>& instance = {}) {
    JoinGroupRequest request{"g", 10'000, 30'000, member, instance, "consumer"};
    for (const std::string& name : protocols)
      request.protocols.push_back(
          {name, encode_consumer_message(ConsumerSubscription{{"orders"}})});
    return ask<JoinGroupResponse>(
        [&](auto answer) { table->join(request, {9, "client"}, answer); });
  }

  std::string invitation() { return must(join("", {"range", "sticky"})->value()).member; }

  Pending<SyncGroupResponse> sync(const JoinGroupResponse& joined) {
    SyncGroupRequest request{"g", joined.generation, joined.member};
    for (const auto& member : joined.members)
      request.assignments.push_back({member.id, bytes_of("for " + member.id)});
    return ask<SyncGroupResponse>([&](auto answer) { table->sync(request, answer); });
  }

  ErrorCode heartbeat(const JoinGroupResponse& joined,
                      const std::optional<std::string>& instance = {}) {
    return code_of(ask<void>([&](auto answer) {
                     table->heartbeat({"g", joined.generation, joined.member, instance}, answer);
                   })->value());
  }

  JoinGroupResponse form_alone(const std::optional<std::string>& instance = {}) {
    const auto joining = join(instance ? "" : invitation(), {"range"}, instance);
    pass(3s);
    const JoinGroupResponse joined = must(joining->value());
    must(sync(joined)->value());
    return joined;
  }
};

TEST_F(Classic, MembersThatArriveTogetherShareOneGenerationAndVoteOnTheProtocol) {
  const auto first = join(invitation(), {"range", "sticky"});
  const auto second = join(invitation(), {"other", "sticky", "range"});
  const auto third = join(invitation(), {"sticky", "range"});
  EXPECT_EQ(code_of(join("", {"other"})->value()), ErrorCode::inconsistent_group_protocol);
  EXPECT_FALSE(first->has_value());
  pass(6s);

  const JoinGroupResponse leader = must(first->value());
  EXPECT_EQ(leader.generation, 1);
  EXPECT_EQ(leader.protocol, "sticky");
  EXPECT_EQ(leader.members.size(), 3);
  const auto waiting = sync(must(second->value()));
  EXPECT_FALSE(waiting->has_value());
  must(sync(leader)->value());
  EXPECT_EQ(text_of(must(waiting->value()).assignment), "for " + must(second->value()).member);
}

TEST_F(Classic, AMemberThatSendsHeartbeatsButNeverSyncsIsEvicted) {
  const auto joining = join(invitation());
  pass(3s);
  for (int beat = 0; beat < 5; ++beat) {
    pass(5s);
    ASSERT_EQ(heartbeat(must(joining->value())), ErrorCode::none);
  }
  pass(5s);
  EXPECT_EQ(heartbeat(must(joining->value())), ErrorCode::unknown_member_id);
}

TEST_F(Classic, ASilentMemberIsFencedAndTheOtherGoesOnWithoutIt) {
  const JoinGroupResponse silent = form_alone();
  const auto newcomer = join(invitation());
  EXPECT_EQ(commit(silent.member, 1), ErrorCode::none) << "it may commit before it rejoins";
  pass(10s);
  EXPECT_EQ(must(newcomer->value()).generation, 2);
  EXPECT_EQ(must(newcomer->value()).members.size(), 1);
  EXPECT_EQ(commit(silent.member, 1), ErrorCode::unknown_member_id);
}

TEST_F(Classic, MembersKeepTheirGenerationThroughAFailover) {
  const JoinGroupResponse member = form_alone();
  const auto newcomer = join(invitation());
  fail_over();
  EXPECT_EQ(code_of(newcomer->value()), ErrorCode::not_coordinator);
  EXPECT_EQ(heartbeat(member), ErrorCode::none);
  EXPECT_EQ(text_of(must(sync(member)->value()).assignment), "for " + member.member);
}

TEST_F(Classic, AStaticMemberRestartsWithoutARebalanceAndFencesItsOldSelf) {
  const JoinGroupResponse old = form_alone("pod-0");
  const JoinGroupResponse restarted = must(join("", {"range"}, "pod-0")->value());
  EXPECT_EQ(restarted.generation, old.generation);
  EXPECT_TRUE(restarted.skip_assignment);
  fail_over();
  EXPECT_EQ(heartbeat(old, "pod-0"), ErrorCode::fenced_instance_id);
  EXPECT_EQ(text_of(must(sync(restarted)->value()).assignment), "for " + old.member);
}

TEST_F(Classic, OffsetsExpireAWeekAfterTheLastMemberAndNotBefore) {
  const JoinGroupResponse member = form_alone();
  ASSERT_EQ(commit(member.member, 1), ErrorCode::none);
  world.wall_time = Timestamp{to_millis(30 * 24h)};
  pass(6 * 24h);
  fail_over();
  EXPECT_TRUE(has_offsets());
  pass(25h);
  EXPECT_FALSE(has_offsets());
  fail_over();
  EXPECT_EQ(state(), "gone");
  EXPECT_EQ(world.bytes_used, 0);
}

TEST_F(Classic, ATopicCreatedAgainDoesNotInheritOffsets) {
  ASSERT_EQ(commit("", -1), ErrorCode::none);
  image.apply({.removed_topics = {orders}}, {});
  put_topic("orders", Uuid{2, 2}, 4);
  EXPECT_FALSE(has_offsets());
  fail_over();
  EXPECT_EQ(state(), "gone");
}

TEST_F(Classic, AFullCoordinatorRefusesWhatWouldGrowItAndStillTakesTheRest) {
  ASSERT_EQ(commit("", -1, 0, "note"), ErrorCode::none);
  world.most_bytes = world.bytes_used;
  EXPECT_EQ(commit("", -1, 1), ErrorCode::invalid_commit_offset_size);
  EXPECT_EQ(commit("", -1, 0, "longer note"), ErrorCode::invalid_commit_offset_size);
  EXPECT_EQ(commit("", -1, 0, "same"), ErrorCode::none);
  EXPECT_EQ(code_of(join("")->value()), ErrorCode::group_max_size_reached);
}

TEST(InternalTopics, AGroupLivesInThePartitionThatJavasHashGives) {
  EXPECT_EQ(internal_partition_of("hello", 50), 99162322 % 50);
  EXPECT_EQ(internal_partition_of("polygenelubricants", 50), 0);  // It hashes to the least integer.
  EXPECT_EQ(internal_partition_of("\u00e9\U0001F600", INT32_MAX),
            (((0xe9 * 31) + 0xd83d) * 31) + 0xde00);
}

}  // namespace
}  // namespace paceline
