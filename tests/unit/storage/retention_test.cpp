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

TEST_F(Retention, RemovesOneSegmentForEachSyncOfNamesThatBeganAfterItWasPrepared) {
  checkpoint_and_commit();
  settings->retention_bytes = 0;
  const std::uint64_t too_early = log->names_version();
  must(log->apply_retention(now));
  log->note_names_synced(too_early);
  must(log->apply_retention(now));
  EXPECT_EQ(log->start(), 0_at);

  sync_directory();
  must(log->apply_retention(now));
  EXPECT_EQ(log->start(), 1_at);
}

TEST_F(Retention, TheLossOfASegmentThatWasReprievedIsDamage) {
  checkpoint_and_commit();
  settings->retention_bytes = 0;
  must(log->apply_retention(now));
  settings->retention_bytes.reset();
  EXPECT_TRUE(log->needs_retention(now));
  EXPECT_EQ(start_after_retention(), 0_at);
  EXPECT_FALSE(log->needs_retention(now));

  disk.erase(location.file(0_at, segment_suffix));
  reopen();
  EXPECT_EQ(log->start(), 0_at);
  EXPECT_TRUE(log->is_damaged());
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

TEST_F(Retention, APowerCutThatUndoesSomeDeletionsLosesNothingNewer) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    SixSegments s{seed};
    s.checkpoint_and_commit();
    s.settings->retention_bytes = s.segment_size;
    ASSERT_EQ(s.start_after_retention(), 5_at);
    s.cut_power();
    ASSERT_EQ(s.log->end(), 6_at) << "seed " << seed;
  }
}

}  // namespace
}  // namespace paceline
