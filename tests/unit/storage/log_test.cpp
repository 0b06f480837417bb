#include "base/text.h"
#include "tests/unit/storage/log_fixture.h"

namespace paceline {
namespace {

struct LogFaults : testing::Test, LogOnDisk {
  const std::string first_segment = location.file(0_at, segment_suffix);
};

TEST_F(LogFaults, ATornTailIsCutAndReported) {
  const std::string whole = append(2);
  const std::string torn = append(1);
  for (std::size_t kept = 1; kept < torn.size(); ++kept) {
    disk.write_file(first_segment, whole + torn.substr(0, kept));
    reopen();
    ASSERT_EQ(log->end(), 2_at);
    ASSERT_EQ(disk.read_file(first_segment), whole);
    ASSERT_THAT(join(log->take_repairs()), HasSubstr(fmt::format("cut {} bytes", kept)));
  }
}

TEST_F(LogFaults, RecoveryReadsOnlyTheTailAndAReaderStillNeverGetsDamage) {
  const std::string first = append(1);
  append(2);
  checkpoint();
  append(1);
  flip_byte(disk, first_segment, 2 * first.size() - 1);
  reopen();
  EXPECT_EQ(log->end(), 4_at);
  EXPECT_EQ(log->bytes_since_checkpoint(), first.size());
  EXPECT_EQ(must(content_of(must(read({0_at, 4_at, mib})).records)), first);
  EXPECT_THAT(complaint_of(read({1_at, 4_at, mib})), HasSubstr("checksum"));
}

TEST_F(LogFaults, ADamagedCheckpointIsReplacedByReadingTheLog) {
  append(3);
  checkpoint();
  const auto producers = timeless_entries(log->producers());
  flip_byte(disk, location.file(3_at, checkpoint_suffix), 20);
  reopen();
  EXPECT_EQ(log->end(), 3_at);
  EXPECT_EQ(timeless_entries(log->producers()), producers);
  EXPECT_THAT(join(log->take_repairs()), HasSubstr("checksum"));
}

TEST_F(LogFaults, ADamagedOrMissingIndexChangesNoAnswer) {
  const std::string value(kib, 'x');
  append(90, value);
  const std::string tail = append(10, value);
  checkpoint();
  reopen();
  const std::string path = location.file(0_at, index_suffix);
  const std::string index = disk.read_file(path);
  for (std::size_t position = 0; position < index.size(); position += 5) {
    disk.write_file(path, index);
    flip_byte(disk, path, position);
    ASSERT_TRUE(read_from(90_at) == tail) << "damage at byte " << position;
  }
  must(disk.remove(path));
  EXPECT_TRUE(read_from(90_at) == tail);
}

TEST_F(LogFaults, AWriteToAFullDiskLeavesNoTraceAndCanBeTriedAgain) {
  const std::string before = append(2);
  const auto producers = timeless_entries(log->producers());
  disk.fail_writes(std::errc::no_space_on_device);
  epoch = LeaderEpoch{2};
  stage("refused");
  ASSERT_FALSE(log->write_staged(now));
  EXPECT_EQ(log->epochs().last_epoch(), LeaderEpoch{1});
  EXPECT_EQ(timeless_entries(log->producers()), producers);
  EXPECT_EQ(disk.read_file(first_segment), before);
  EXPECT_EQ(read_from(0_at), before);

  disk.fail_writes({});
  const std::string after = append(1);
  reopen();
  EXPECT_EQ(read_from(0_at), before + after);
}

TEST_F(LogFaults, AFailedSyncIsToldApartFromACheckpointThatDidNotFit) {
  append(1);
  disk.fail_writes(std::errc::no_space_on_device);
  checkpoint();
  EXPECT_EQ(log->progress().flushed_end, 1_at);
  disk.fail_writes({});
  append(1);
  disk.fail_syncs(std::errc::io_error);
  FlushJob job = log->begin_flush(false);
  job.run(disk);
  EXPECT_EQ(job.outcome, FlushJob::Outcome::sync_failed);
}

TEST_F(LogFaults, ACheckpointThatATruncationOvertookIsDiscarded) {
  append(4);
  const FlushJob overtaken = log->begin_flush(true);
  must(log->truncate(2_at, now));
  epoch = LeaderEpoch{2};
  append(2);
  finish(overtaken);
  EXPECT_LE(log->progress().flushed_end, 2_at);
  EXPECT_FALSE(disk.exists(location.file(4_at, checkpoint_suffix)));
  reopen();
  EXPECT_EQ(log->epochs().epoch_at(2_at), LeaderEpoch{2});
}

TEST_F(LogFaults, BytesLentToASocketNeverTurnIntoOtherRecords) {
  append(2, std::string(20 * kib, 'a'));
  // The first cut falls inside a segment, and the second at the start of one.
  for (const char replacement : {'b', 'c'}) {
    log->release_buffers();
    const Payload lent = must(read({1_at, 2_at, mib})).records;
    ASSERT_TRUE(std::holds_alternative<FileRange>(lent.parts().at(0)));
    const std::string original = must(content_of(lent));
    must(log->truncate(1_at, now));
    append(1, std::string(20 * kib, replacement));
    EXPECT_TRUE(content_of(lent).value_or(original) == original) << replacement;
  }
}

TEST_F(LogFaults, ACutTailDoesNotComeBackInPlaceOfFlushedRecords) {
  std::string expected = append(2);
  checkpoint();
  append(2, "diverged");
  flush();
  must(log->truncate(2_at, now));
  reopen();
  epoch = LeaderEpoch{2};
  expected += append(1, "acknowledged");
  flush();
  cut_power(sim::Loss::everything);
  EXPECT_EQ(read_from(0_at), expected);
}

TEST_F(LogFaults, ACutTailThatComesBackIsNotJoinedToLaterRecords) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    LogOnDisk s{seed};
    const std::string kept = s.append(1);
    const std::string before = kept + s.append(1, "diverged");
    s.flush();
    must(s.log->truncate(1_at, now));
    s.epoch = LeaderEpoch{2};
    s.settings->batch_rules.segment_size = 1;  // One then starts just where the old tail ended.
    const std::string after = kept + s.append(2, "replacement");
    s.cut_power();
    const std::string found = s.read_from(0_at);
    ASSERT_TRUE(before.starts_with(found) || after.starts_with(found)) << "seed " << seed;
  }
}

TEST_F(LogFaults, ALogThatRolledBeforeItsFirstFlushLosesOnlyItsTail) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    LogOnDisk s{seed};
    s.settings->batch_rules.segment_size = 1;
    s.append(3);
    s.cut_power();
    ASSERT_EQ(s.log->start(), 0_at) << "seed " << seed;
  }
}

TEST_F(LogFaults, AnOlderTopicOfTheSameNameIsSetAsideAndNotAdopted) {
  const std::string old_records = append(1);
  LogLocation recreated = location;
  recreated.id.topic = Uuid{3, 4};
  EXPECT_EQ(must(Log::create(files, recreated, settings, now))->end(), 0_at);
  EXPECT_EQ(disk.read_file(
                fmt::format("/data/{}.0.stray.1/{:020}.log", recreated.id.topic.to_string(), 0)),
            old_records);
}

TEST(Truncation, APowerCutAtAnyStepLeavesTheLogsStartInPlace) {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    LogOnDisk replica(seed);
    const std::string whole = replica.append(6);
    replica.disk.set_crash_point(seed % 6, [] {});
    must(replica.log->truncate(3_at, replica.now));
    replica.log.reset();
    replica.disk.rewind();
    replica.cut_power();

    ASSERT_EQ(replica.log->start(), 0_at) << "seed " << seed;
    ASSERT_TRUE(whole.starts_with(replica.read_from(0_at))) << "seed " << seed;
  }
}

TEST(Truncation, ACutToACheckpointSurvivesAKillAndThenAPowerCut) {
  LogOnDisk replica;
  std::string kept = replica.append(3);
  replica.checkpoint();
  replica.append(3, "diverged");
  replica.flush();
  must(replica.log->truncate(3_at, replica.now));
  replica.reopen();
  kept += replica.append(2, "committed");
  replica.flush();

  replica.cut_power(sim::Loss::everything);

  EXPECT_EQ(replica.read_from(0_at), kept);
}

TEST(Truncation, APowerCutCannotBringBackTheTailThatWasCut) {
  LogOnDisk replica;
  const std::string shared = replica.append(3);
  replica.epoch = LeaderEpoch{5};
  replica.append(3);
  replica.flush();

  must(replica.log->truncate(3_at, replica.now));
  replica.cut_power(sim::Loss::everything);

  EXPECT_EQ(replica.read_from(0_at), shared);
  EXPECT_EQ(replica.log->epochs().last_epoch(), LeaderEpoch{1});
}

}  // namespace
}  // namespace paceline
