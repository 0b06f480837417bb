#include "coordinator/committed_offsets.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

struct PendingOffsets : testing::Test {
  void write(std::int64_t producer, Offset offset) {
    offsets.replay_pending(place, {.offset = offset, .topic = topic.id}, ProducerId{producer});
  }
  Offset shown() const { return offsets.find(&topic, 0, false).offset; }
  bool is_stable() const { return offsets.find(&topic, 0, true).error == ErrorCode::none; }

  const Topic topic{Uuid{1, 1}, "orders", 1};
  const CommittedOffsets::Place place{"orders", 0};
  CommittedOffsets offsets;
};

TEST_F(PendingOffsets, TheOneWrittenLastCountsWhicheverCommitsFirst) {
  write(1, 10_at);
  write(2, 20_at);
  offsets.end_transaction(ProducerId{2}, Ending::commit);
  EXPECT_TRUE(is_stable());
  offsets.end_transaction(ProducerId{1}, Ending::commit);
  EXPECT_EQ(shown(), 20_at);
}

TEST_F(PendingOffsets, AnAbortLeavesTheEarlierOneInPlay) {
  write(1, 10_at);
  write(2, 20_at);
  offsets.end_transaction(ProducerId{2}, Ending::abort);
  EXPECT_FALSE(is_stable());
  EXPECT_EQ(shown(), Offset{-1});
  offsets.end_transaction(ProducerId{1}, Ending::commit);
  EXPECT_EQ(shown(), 10_at);
}

TEST_F(PendingOffsets, ADeletionOutranksWhatWasWrittenBeforeIt) {
  write(1, 10_at);
  offsets.replay(place, std::nullopt);
  offsets.end_transaction(ProducerId{1}, Ending::commit);
  EXPECT_TRUE(offsets.empty());
  EXPECT_EQ(offsets.footprint(10), 0);
}

}  // namespace

}  // namespace paceline
