#include "sim/check/group_history.h"

#include <gtest/gtest.h>

namespace paceline::sim {
namespace {

constexpr GroupHistory::Holder ann{.seat = 0, .epoch = 1};

Instant at_second(int second) { return Instant{} + std::chrono::seconds{second}; }

TEST(GroupChecker, FindsAPartitionGrantedTwiceInOneEpoch) {
  GroupHistory history;
  EXPECT_TRUE(history.on_granted(0, ann));
  EXPECT_TRUE(history.on_granted(0, {.seat = 1, .epoch = 2}));
  EXPECT_FALSE(history.on_granted(0, {.seat = 1, .epoch = 1}));
}

TEST(GroupChecker, FindsACommitSentAfterThePartitionHadGoneToAnother) {
  GroupHistory history;
  const Offset in_time = history.on_commit_sent(0, ann, at_second(1));
  ASSERT_TRUE(history.on_granted(0, {.seat = 1, .epoch = 2}));
  const Offset too_late = history.on_commit_sent(0, ann, at_second(2));
  EXPECT_TRUE(history.on_commit_acknowledged(in_time, at_second(3)));
  EXPECT_FALSE(history.on_commit_acknowledged(too_late, at_second(3)));
}

TEST(GroupChecker, FindsAnOffsetOlderThanAnAcknowledgedOne) {
  GroupHistory history;
  const Offset first = history.on_commit_sent(0, ann, at_second(1));
  ASSERT_TRUE(history.on_commit_acknowledged(first, at_second(2)));
  const Offset second = history.on_commit_sent(0, ann, at_second(3));
  ASSERT_TRUE(history.on_commit_acknowledged(second, at_second(5)));

  EXPECT_TRUE(history.on_fetched(0, first, at_second(4)));
  EXPECT_TRUE(history.on_fetched(0, second, at_second(6)));
  EXPECT_FALSE(history.on_fetched(0, first, at_second(6)));
  EXPECT_FALSE(history.on_fetched(0, std::nullopt, at_second(6)));
  EXPECT_FALSE(history.on_fetched(1, second, at_second(6)));
}

}  // namespace
}  // namespace paceline::sim
