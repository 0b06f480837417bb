#include "metadata/checked_apply.h"
#include "protocol/reader.h"
#include "protocol/writer.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

struct HistoryBounds : testing::Test {
  static constexpr Uuid topic{1, 1};

  // A follower leaves.
  void note(std::int32_t partition, std::size_t times = 1) {
    MetadataDelta delta;
    while (delta.events.size() < times) {
      delta.events.push_back({.serial = ++serial,
                              .partition = {topic, partition},
                              .cause = ChangeCause::follower_silent,
                              .old_isr = {b1, b2},
                              .isr = {b1}});
    }
    image.apply(delta, {});
  }
  std::vector<std::int64_t> serials_of(std::int32_t partition) const {
    std::vector<std::int64_t> serials;
    for (const HistoryEvent* event : image.history().of({topic, partition}))
      serials.push_back(event->serial);
    return serials;
  }

  Image image;
  std::int64_t serial = 0;
};

TEST_F(HistoryBounds, AFlappingPartitionPushesOutOnlyItsOwnEvents) {
  note(0);
  note(1, 100);
  EXPECT_THAT(serials_of(0), testing::ElementsAre(1));
  ASSERT_EQ(serials_of(1).size(), History::most_per_partition);
  EXPECT_EQ(serials_of(1).back(), 101);
  EXPECT_EQ(image.history().size(), History::most_per_partition + 1);
}

TEST_F(HistoryBounds, TheOldestOfAllGoWhenItIsFull) {
  for (std::size_t partition = 0; partition < History::most_events / 10; ++partition)
    note(static_cast<std::int32_t>(partition), 10);
  note(-1, 19);
  EXPECT_EQ(image.history().size(), History::most_events);
  EXPECT_THAT(serials_of(0), testing::IsEmpty());
  EXPECT_THAT(serials_of(1), testing::ElementsAre(20));
}

TEST_F(HistoryBounds, ASnapshotKeepsTheEventsAndTheTotalsOfThoseForgotten) {
  note(0, 100);
  const Image copy =
      must(checked_apply({}, must(decode<MetadataDelta>(encode(image.snapshot()))), {}));
  EXPECT_EQ(copy.snapshot(), image.snapshot());
  EXPECT_EQ(copy.history().size(), History::most_per_partition);
  EXPECT_EQ(copy.history().totals().shrinks.at(raw(ChangeCause::follower_silent)), 100);
}

TEST_F(HistoryBounds, ADeletedTopicTakesItsEventsButNotItsSerialsWithIt) {
  image.apply({.topics = {{topic, "orders", 1}}}, {});
  note(0, 3);
  const Image earlier = image;
  image.apply({.removed_topics = {topic}}, {});
  EXPECT_EQ(image.history().size(), 0);
  EXPECT_EQ(image.history().totals().last_serial, 3);
  EXPECT_EQ(earlier.history().size(), 3);
}

}  // namespace
}  // namespace paceline
