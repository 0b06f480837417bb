#include "tests/unit/storage/log_fixture.h"

namespace paceline {
namespace {

// Six segments of one batch each, all written at the same time.
struct SixSegments : LogOnDisk {
  explicit SixSegments(std::uint64_t seed = 1) : LogOnDisk(seed) {
    settings->batch_rules.segment_size = 1;
    segment_size = append(6).size() / 6;
  }

  Offset start_after_retention() {
    apply_retention(now);
    return log->start();
  }
  void checkpoint_and_commit() {
    checkpoint();
    log->note_committed(log->end());
  }
  void mark_all_but_the_last() {
    log->note_committed(log->end());
    settings->retention_bytes = segment_size;
    must(log->apply_retention(now));
  }

  std::size_t segment_size;
};

struct Retention : testing::Test, SixSegments {};

TEST_F(Retention, BySizeNeverLeavesLessThanTheLimit) {
  checkpoint_and_commit();
  settings->retention_bytes = 2 * segment_size + 1;
  EXPECT_EQ(start_after_retention(), 3_at);
}

TEST_F(Retention, NeverOvertakesTheHighWatermark) {
  checkpoint();
  log->note_committed(2_at);
  settings->retention_bytes = 0;
  EXPECT_LE(start_after_retention(), 2_at);
}

TEST_F(Retention, RemovesAllThatItHasMarkedAfterOneSyncOfNamesThatBeganSince) {
  checkpoint_and_commit();
  settings->retention_bytes = segment_size;
  const std::uint64_t too_early = log->names_version();
  must(log->apply_retention(now));
  log->note_names_synced(too_early);
  must(log->apply_retention(now));
  EXPECT_EQ(log->start(), 0_at);

  sync_directory();
  for (int turn = 0; turn < 5; ++turn) must(log->apply_retention(now));
  EXPECT_EQ(log->start(), 5_at);
  EXPECT_FALSE(log->needs_retention(now));
}

TEST_F(Retention, WithoutAMarkerEachSegmentTakesASyncOfItsOwn) {
  checkpoint();
  disk.erase(location.file(0_at, start_marker_suffix));
  reopen();
  mark_all_but_the_last();
  sync_directory();
  must(log->apply_retention(now));
  must(log->apply_retention(now));
  EXPECT_EQ(log->start(), 1_at);
}

TEST_F(Retention, AMarkerThatIsMadeDuringARemovalLiesPastIt) {
  checkpoint();
  disk.erase(location.file(0_at, start_marker_suffix));
  reopen();
  mark_all_but_the_last();
  append(1);
  settings->retention_bytes.reset();
  ASSERT_EQ(start_after_retention(), 1_at);
  reopen();
  EXPECT_EQ(log->start(), 1_at);
  EXPECT_FALSE(log->is_damaged());
}

TEST_F(Retention, MakesRoomBeforeItNeedsANewFile) {
  checkpoint_and_commit();
  settings->retention_bytes = 0;
  must(log->apply_retention(now));
  EXPECT_TRUE(log->is_expiring());
  EXPECT_FALSE(disk.exists(location.file(6_at, segment_suffix)));
  EXPECT_EQ(start_after_retention(), 6_at);
}

TEST_F(Retention, RecoveryRemovesWhatWasMarked) {
  checkpoint();
  mark_all_but_the_last();
  reopen();
  EXPECT_EQ(log->start(), 5_at);
  EXPECT_THAT(log->take_repairs(), testing::IsEmpty());
}

TEST_F(Retention, RecoveryKeepsWhatWasMarkedIfItsCheckpointIsGoneAndTakesItsLossForDamage) {
  checkpoint();
  mark_all_but_the_last();
  disk.erase(location.file(6_at, checkpoint_suffix));
  reopen();
  EXPECT_EQ(log->start(), 0_at);

  checkpoint();
  disk.erase(location.file(0_at, segment_suffix));
  reopen();
  EXPECT_EQ(log->start(), 0_at);
  EXPECT_TRUE(log->is_damaged());
}

TEST_F(Retention, RecordsThatReplaceMarkedOnesStay) {
  checkpoint();
  mark_all_but_the_last();
  must(log->truncate(2_at, now));
  epoch = successor(epoch);
  append(4);
  checkpoint();
  reopen();
  EXPECT_EQ(log->start(), 0_at);
}

TEST_F(Retention, WaitsForACheckpointThatCoversWhatItDeletes) {
  log->note_committed(6_at);
  settings->retention_bytes = 0;
  EXPECT_TRUE(apply_retention(now));
  EXPECT_EQ(log->start(), 0_at);
}

TEST_F(Retention, ALogThatHasExpiredEntirelyRemembersItsEndEpochAndProducers) {
  checkpoint_and_commit();
  const auto producers = timeless_entries(log->producers());
  settings->retention_millis = 100;
  now = Timestamp{raw(now) + 100};
  EXPECT_EQ(start_after_retention(), 0_at);
  now = successor(now);
  EXPECT_EQ(start_after_retention(), 6_at);
  reopen();
  EXPECT_EQ(log->start(), 6_at);
  EXPECT_EQ(log->epochs().last_epoch(), epoch);
  EXPECT_EQ(timeless_entries(log->producers()), producers);
}

TEST_F(Retention, APowerCutThatUndoesSomeDeletionsLeavesNoGap) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    SixSegments s{seed};
    s.checkpoint_and_commit();
    s.settings->retention_bytes = s.segment_size;
    ASSERT_EQ(s.start_after_retention(), 5_at);
    s.log.reset();
    s.disk.cut_power(sim::Loss::seeded);
    // Without it, a gap would end the log.
    if (seed % 2 == 1) flip_byte(s.disk, s.location.file(6_at, checkpoint_suffix), 20);
    s.reopen();
    ASSERT_EQ(s.log->start(), 5_at);
    ASSERT_EQ(s.log->end(), 6_at);
    ASSERT_FALSE(s.log->is_damaged());
  }
}

// Retention has left its last changes unsynced, and the power fails at some step of `next`.
template <typename Prepare, typename Next>
void expect_no_gap_after_a_power_cut(Prepare prepare, Next next) {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    SixSegments s{seed};
    s.checkpoint_and_commit();
    s.settings->retention_bytes = 2 * s.segment_size;
    const std::string kept = must(SixSegments::content_of(must(s.read({4_at, 5_at, mib})).records));
    prepare(s);
    s.disk.set_crash_point(seed % 12, [] {});
    next(s);
    s.log.reset();
    s.disk.rewind();
    s.cut_power();
    ASSERT_FALSE(s.log->is_damaged());
    ASSERT_LE(s.log->start(), 4_at);
    ASSERT_THAT(s.read_from(s.log->start()), testing::HasSubstr(kept));
  }
}

TEST(RetentionAndPowerCuts, WhileRecoveryRemovesWhatWasMarked) {
  expect_no_gap_after_a_power_cut([](SixSegments& s) { must(s.log->apply_retention(s.now)); },
                                  [](SixSegments& s) { s.reopen(); });
}

TEST(RetentionAndPowerCuts, WhileRecoveryDiscardsTheOnlyCheckpoint) {
  expect_no_gap_after_a_power_cut(
      [](SixSegments& s) {
        s.apply_retention(s.now);
        flip_byte(s.disk, s.location.file(6_at, checkpoint_suffix), 20);
      },
      [](SixSegments& s) { s.reopen(); });
}

TEST(RetentionAndPowerCuts, WhileACutRemovesTheOnlyCheckpoint) {
  expect_no_gap_after_a_power_cut([](SixSegments& s) { s.apply_retention(s.now); },
                                  [](SixSegments& s) { must(s.log->truncate(5_at, s.now)); });
}

}  // namespace
}  // namespace paceline
