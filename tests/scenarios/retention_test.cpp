#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

const Layout short_retention{
    .node = {{"log.retention.check.interval.ms", "100"}},
    .topic = {{"internal.segment.bytes", "200"}, {"retention.bytes", "200"}}};

TEST(RetentionAndCommits, RetentionNeverOvertakesAHighWatermarkThatStandsStill) {
  Scenario s{short_retention};
  s.write(numbered(5, 100));
  s.stop({b3, b2});
  s.write(numbered(20, 100), leader_only);
  s.run_for(2s);
  EXPECT_TRUE(s.reached(Mark::segment_expired));
  EXPECT_EQ(s.client().list_offset(b1, LogEdge::earliest).value(), Offset{5});
  EXPECT_EQ(s.client().list_offset(b1, LogEdge::latest).value(), Offset{5});
  EXPECT_EQ(s.stored(b1), numbered(20, 100));
}

TEST(RetentionAndCommits, ManyExpiredSegmentsGoOverManyTurns) {
  Scenario s{{.node = {{"log.retention.check.interval.ms", "10000"}},
              .replicas = {b1},
              .topic = short_retention.topic}};
  s.write(numbered(100, 100));
  ASSERT_TRUE(s.eventually([&] { return s.reached(Mark::segment_expired); }));
  EXPECT_LT(s.times(Mark::segment_expired), 20);
  EXPECT_TRUE(s.eventually([&] { return s.times(Mark::segment_expired) > 90; }, 1s));
}

TEST(RetentionAndCommits, ASegmentThatWasMarkedButStaysIsRepairedIfItIsLost) {
  Scenario s{{.node = short_retention.node, .topic = {{"internal.segment.bytes", "200"}}}};
  const Values records = numbered(5, 100);
  s.write(records);
  s.stop({b3});
  SimDisk& files = s.node(b3).host().disk();
  const auto file = [&](int offset, std::string_view suffix) {
    return fmt::format("{}/{:020}.{}", s.directory_of(b3), offset, suffix);
  };
  // The marker moves before the segment goes, and a power cut may undo the checkpoint's name.
  for (int offset = 1; offset <= 5; ++offset) {
    if (files.inspect(file(offset, "checkpoint")) != nullptr)
      files.erase(file(offset, "checkpoint"));
  }
  files.erase(file(0, "start"));
  files.write_file(file(1, "start"), "");
  s.start({b3});
  ASSERT_TRUE(s.eventually([&] { return files.inspect(file(0, "start")) != nullptr; }));

  s.stop({b3});
  files.erase(file(0, "log"));
  s.start({b3});
  EXPECT_TRUE(s.all_replicas_hold(records));
  EXPECT_TRUE(s.reached(Mark::damage_repaired));
}

TEST(RetentionAndCommits, AFollowerThatRetentionOvertookCanLeadFromItsNewStart) {
  Scenario s{short_retention};
  s.write({"one"});
  s.stop({b3});
  s.write(numbered(20, 100));
  s.run_for(2s);
  s.start({b3});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  EXPECT_TRUE(s.reached(Mark::follower_restarted_at_leader_start));

  s.stop({b2, b1});
  ASSERT_TRUE(s.leader_becomes(b3));
  const Offset start = s.client().list_offset(b3, LogEdge::earliest).value();
  EXPECT_GT(start, Offset{1});
  EXPECT_GE(s.client().fetch(b3, start).high_watermark, start);
  s.start({b2});
  ASSERT_TRUE(s.isr_becomes({b2, b3}));
  EXPECT_EQ(s.read(0, Offset{20}), Values{numbered(20, 100).back()});
}

}  // namespace
}  // namespace paceline::sim
