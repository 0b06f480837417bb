#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

const Values archive = numbered(60, 100);

// Its records are flushed, in segments of about ten, and go cold within a second.
Layout ageing_quickly(const char* scrub_bytes_per_second) {
  return {.node = {{"log.flush.offset.checkpoint.interval.ms", "200"},
                   {"log.scrub.bytes.per.second", scrub_bytes_per_second},
                   {"log.scrub.interval.ms", "1000"}},
          .topic = {{"flush.messages", "1"}, {"internal.segment.bytes", "2000"}}};
}
const Layout with_scrub = ageing_quickly("1000000");
const Layout without_scrub = ageing_quickly("0");

void write_and_let_cool(Scenario& s, const Values& values) {
  s.write(values);
  s.run_for(1s);
}

// As a consumer does: it tries again, wherever the leader is by then.
Values read_patiently(Scenario& s, std::size_t count) {
  Values values;
  std::ignore = s.eventually([&] {
    if (const auto leader = s.partition().leader) {
      values = values + s.client().fetch(*leader, Offset{std::ssize(values)}).values;
    }
    return values.size() >= count;
  });
  return values;
}

TEST(Repair, TheScrubFindsRotThatNobodyReadsAndMendsItFromAPeer) {
  Scenario s{with_scrub};
  write_and_let_cool(s, archive);
  s.rot(b3, Offset{25});
  ASSERT_EQ(s.stored(b3), Values{});
  EXPECT_TRUE(s.all_replicas_hold(archive));
  EXPECT_TRUE(s.reached(Mark::damage_found_by_scrub));
  EXPECT_TRUE(s.reached(Mark::damage_repaired));
  EXPECT_TRUE(s.eventually([&] { return s.partition().damaged.empty(); }));
}

TEST(Repair, AReadThatMeetsRotIsNotServedItAndGetsItMended) {
  // In the base offset, the length, the leader epoch, the magic byte and a record.
  for (const std::size_t byte : {7U, 11U, 15U, 16U, 100U}) {
    SCOPED_TRACE(byte);
    Scenario s{without_scrub};
    write_and_let_cool(s, archive);
    s.rot(b1, Offset{25}, byte);
    EXPECT_EQ(read_patiently(s, archive.size()), archive);
    EXPECT_TRUE(s.reached(Mark::damage_found_by_read));
    EXPECT_TRUE(s.all_replicas_hold(archive));
    EXPECT_TRUE(s.reached(Mark::damage_repaired));
  }
}

TEST(Repair, ADamagedReplicaDoesNotLeadWhileASoundOneCan) {
  Scenario s{without_scrub};
  write_and_let_cool(s, archive);
  s.rot(b1, Offset{25});
  s.delay(b2, b1, 1s);  // So that the repair takes a while.
  s.delay(b3, b1, 1s);
  s.client().fetch(b1, Offset{25});
  ASSERT_TRUE(s.leader_becomes(b2, 500ms));
  EXPECT_TRUE(s.reached(Mark::handed_over_for_damage));
  EXPECT_EQ(s.partition().damaged, Nodes{b1});

  s.kill({b2});
  EXPECT_TRUE(s.leader_becomes(b3, 500ms)) << "though b1 is the preferred leader";
}

TEST(Repair, ReplicasThatAreAllDamagedInDifferentPlacesMendEachOther) {
  Scenario s{with_scrub};
  write_and_let_cool(s, archive);
  s.rot(b1, Offset{24});
  s.rot(b2, Offset{25}, 11);  // With its length wrong, it hides where the next batch begins.
  s.rot(b3, Offset{26});
  EXPECT_EQ(read_patiently(s, archive.size()), archive);
  EXPECT_TRUE(s.all_replicas_hold(archive));
}

TEST(Repair, AFollowerThatCatchesUpIsNotSentItsLeadersRot) {
  Scenario s{without_scrub};
  s.stop({b3});
  write_and_let_cool(s, archive);
  s.rot(b1, Offset{25});
  s.start({b3});
  EXPECT_TRUE(s.all_replicas_hold(archive));
  EXPECT_FALSE(s.logged("sent a damaged batch"));
}

TEST(Repair, RecoveryKeepsWhatFollowsRotInFlushedRecordsAndCutsOnlyATornTail) {
  Scenario s{{.topic = {{"flush.messages", "1"}}}};
  s.write(archive);
  s.kill({b1, b2, b3});
  s.rot(b1, Offset{25});
  const std::string segment = s.directory_of(b1) + "/00000000000000000000.log";
  FileContents& contents = s.node(b1).host().disk().contents_of(segment);
  const std::size_t flushed_size = contents.cached().size();
  contents.write(flushed_size, "half a batch");

  s.start({b1});
  EXPECT_EQ(contents.cached().size(), flushed_size);
  EXPECT_TRUE(s.reached(Mark::damage_kept_by_recovery));
  EXPECT_TRUE(s.reached(Mark::torn_log_tail_cut));
  s.start({b2, b3});
  EXPECT_TRUE(s.all_replicas_hold(archive));
}

TEST(Repair, AShortenedSegmentAndAMissingOneAreFilledInWithoutLosingTheLaterOnes) {
  Scenario s{with_scrub};
  s.write(archive);
  s.stop({b1});
  SimDisk& files = s.node(b1).host().disk();
  const std::string directory = s.directory_of(b1) + '/';
  const std::vector<SegmentFile> segments = segments_in(*files.inspect(directory));
  files.contents_of(directory + segments.at(1).name).lose_from(500);
  files.erase(directory + segments.at(3).name);
  s.start({b1});
  EXPECT_TRUE(s.all_replicas_hold(archive));
  EXPECT_TRUE(s.reached(Mark::damage_repaired));
  EXPECT_FALSE(s.reached(Mark::follower_diverged));
}

TEST(Repair, ARottenIndexChangesNoAnswerAndIsRebuilt) {
  Layout layout = with_scrub;
  layout.topic["internal.segment.bytes"] = "100000";
  Scenario s{layout};
  const Values large = numbered(30, 5000);
  write_and_let_cool(s, large);
  SimDisk& files = s.node(b1).host().disk();
  const std::string index = s.directory_of(b1) + "/00000000000000000000.idx";
  const std::string sound = files.read_file(index);
  files.contents_of(index).zero({sound.size() / 4, sound.size()});

  EXPECT_EQ(s.client().fetch(b1, Offset{15}).values.at(0), large[15]);
  EXPECT_TRUE(s.eventually([&] { return s.reached(Mark::index_rebuilt); }));
  EXPECT_EQ(files.read_file(index), sound);
  EXPECT_EQ(s.partition().leader, b1);
}

}  // namespace
}  // namespace paceline::sim
