// What recovery learns from the small files beside a log's segments.

#include "tests/unit/storage/log_fixture.h"

namespace paceline {
namespace {

struct LogWitnesses : testing::Test, LogOnDisk {
  static constexpr std::size_t low_byte_of_epoch = 15;

  void set_epoch_of_batch(std::size_t position, char value) {
    std::string content = disk.read_file(first_segment);
    content.at(position + low_byte_of_epoch) = value;
    disk.write_file(first_segment, content);
  }

  const std::string first_segment = location.file(0_at, segment_suffix);
};

TEST_F(LogWitnesses, ALastBatchWhoseEpochHasRottedUpwardsIsNotBelieved) {
  const std::size_t last = append(2).size();
  append(1);
  set_epoch_of_batch(last, 65);
  reopen();
  EXPECT_EQ(log->epochs().last_epoch(), epoch);
  EXPECT_EQ(log->end(), 2_at);
}

TEST_F(LogWitnesses, AnEpochsFirstBatchCannotRotIntoTheEpochBefore) {
  const std::size_t first_of_epoch = append(2).size();
  epoch = LeaderEpoch{3};
  append(2);
  set_epoch_of_batch(first_of_epoch, 1);
  reopen();
  EXPECT_EQ(log->end(), 2_at);
}

TEST_F(LogWitnesses, AnEpochOfOneBatchSurvivesAKill) {
  for (; epoch < LeaderEpoch{5}; epoch = successor(epoch)) append(1);
  reopen();
  EXPECT_EQ(log->end(), 4_at);
}

TEST_F(LogWitnesses, TwoBatchesVouchForAnEpochWhoseMarkerWasLost) {
  append(1);
  epoch = LeaderEpoch{3};
  append(2);
  must(disk.remove(location.file(1_at, ".epoch-3")));
  reopen();
  EXPECT_EQ(log->end(), 3_at);
}

TEST_F(LogWitnesses, AFirstSegmentThatIsMissingWithoutRetentionIsDamage) {
  settings->batch_rules.segment_size = append(2).size();
  append(2);
  checkpoint();
  must(disk.remove(first_segment));
  reopen();
  EXPECT_EQ(log->start(), 0_at);
  EXPECT_TRUE(log->is_damaged());
}

TEST_F(LogWitnesses, ALogThatExpiredWithoutACheckpointStillKnowsItsLastEpoch) {
  append(1);
  epoch = LeaderEpoch{3};
  append(1);
  settings->retention_millis = 1;
  log->note_committed(2_at);
  apply_retention(Timestamp{raw(now) + 2}, true);
  reopen();
  EXPECT_EQ(log->end(), 2_at);
  EXPECT_EQ(log->epochs().last_epoch(), epoch);
}

TEST_F(LogWitnesses, ALogThatStartsAgainForgetsItsOldEpochs) {
  append(1);
  flush();
  must(log->restart_at(50_at, std::nullopt));
  cut_power(sim::Loss::everything);
  EXPECT_EQ(log->epochs().last_epoch(), std::nullopt);
}

TEST_F(LogWitnesses, ANewLogThatStartsAtTheLeadersOffsetKeepsItThroughAPowerCut) {
  must(log->restart_at(50_at, epoch));
  cut_power(sim::Loss::everything);
  EXPECT_EQ(log->end(), 50_at);
  EXPECT_EQ(log->epochs().last_epoch(), epoch);
}

TEST_F(LogWitnesses, ARepairDoesNotBringBackAProducerThatHasExpired) {
  const std::string first = append(1);
  append(2);
  checkpoint();
  log->expire_producers(Timestamp{raw(now) + 2}, 1);
  flip_byte(disk, first_segment, first.size() - 1);
  log->suspect_damage(0_at);
  Survey survey = log->survey_of_suspect().value();
  must(survey.advance(disk, mib));
  log->finish_survey(survey);
  EXPECT_EQ(must(log->fill_hole(0_at, bytes_of(first), now)), 1_at);
  EXPECT_EQ(log->producers().size(), 0U);
}

TEST_F(LogWitnesses, ADiskThatFailsEveryReadCostsTheLogNothing) {
  const std::string flushed = append(2);
  checkpoint();
  const std::string tail = append(1);
  log.reset();
  disk.volume_of("/data").fail(sim::Reach::everything);
  EXPECT_FALSE(Log::open(files, location, settings, now));
  disk.volume_of("/data").heal();
  reopen();
  EXPECT_EQ(read_from(0_at), flushed + tail);
}

}  // namespace
}  // namespace paceline
