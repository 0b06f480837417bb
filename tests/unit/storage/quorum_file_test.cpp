#include "quorum/quorum_file.h"

#include "storage/sealed_file.h"
#include "tests/unit/storage/log_fixture.h"

namespace paceline {
namespace {

struct QuorumOnDisk : testing::Test {
  QuorumOnDisk() {
    disk.write_file("/meta/identity", "");
    voter = must(reopen()).voter;
  }

  Result<QuorumLog> reopen() { return file.emplace(disk, "/meta").open(random); }
  void write(std::int64_t index, std::string_view command,
             std::optional<QuorumSnapshot> snapshot = {}) {
    must(file->write(
        {voter, std::move(snapshot), index, {{1, EntryKind::command, bytes_of(command)}}}));
  }
  std::string recovered_commands() {
    std::string commands;
    for (const QuorumEntry& entry : must(reopen()).entries) commands += text_of(entry.data);
    return commands;
  }

  std::size_t end_of_records() { return disk.read_file(path).size() - seal({}).size(); }

  const std::string path = "/meta/quorum";
  sim::SimDisk disk;
  Random random{1};
  std::optional<QuorumFile> file;
  VoterState voter;
};

TEST_F(QuorumOnDisk, AVoteAndItsEntriesSurviveAPowerCut) {
  voter.term = 4;
  voter.voted_for = b2;
  write(1, "a");
  disk.cut_power(sim::Loss::everything);
  EXPECT_EQ(must(reopen()).voter, voter);
  EXPECT_EQ(recovered_commands(), "a");
}

TEST_F(QuorumOnDisk, ALaterRecordReplacesTheLogFromItsIndexOn) {
  write(1, "a");
  write(2, "b");
  write(3, "c");
  write(2, "x");
  EXPECT_EQ(recovered_commands(), "ax");
}

TEST_F(QuorumOnDisk, ATornLastRecordIsDroppedAndWrittenOver) {
  write(1, "a");
  const std::size_t intact = end_of_records();
  write(2, "a long command that was torn");
  const std::string whole = disk.read_file(path).substr(0, end_of_records());
  for (std::size_t size = intact; size < whole.size(); ++size) {
    disk.write_file(path, whole.substr(0, size));
    ASSERT_EQ(recovered_commands(), "a");
    write(2, "b");
    ASSERT_EQ(recovered_commands(), "ab");
  }
}

TEST_F(QuorumOnDisk, DamageToAnyRecordIsToldFromATornWrite) {
  write(1, "a");
  write(2, "b");
  for (std::size_t position = 0; position < end_of_records(); ++position) {
    flip_byte(disk, path, position);
    const auto log = reopen();
    ASSERT_TRUE(!log && is_damage(log.error())) << "damage at byte " << position;
    flip_byte(disk, path, position);
  }
}

TEST_F(QuorumOnDisk, ARecordThatDidNotFitCanBeWrittenAgain) {
  write(1, "a");
  const QuorumLogRecord record{voter, {}, 2, {{1, EntryKind::command, bytes_of("b")}}};
  disk.fail_writes(std::errc::no_space_on_device);
  EXPECT_TRUE(is_out_of_space(file->write(record).error()));
  disk.fail_writes(std::nullopt);
  must(file->write(record));
  EXPECT_EQ(recovered_commands(), "ab");
}

TEST_F(QuorumOnDisk, ASyncThatFailsForLackOfSpaceIsNotOfferedASecondTry) {
  disk.fail_syncs(std::errc::no_space_on_device);
  const Result<> written = file->write({voter, {}, 1, {{1, EntryKind::command, bytes_of("a")}}});
  EXPECT_TRUE(!written && is_disk_failure(written.error()));
}

TEST_F(QuorumOnDisk, AnEmptiedFileIsNotTakenForAFirstStart) {
  disk.write_file(path, "");
  EXPECT_THAT(complaint_of(reopen()), HasSubstr(path));
}

TEST_F(QuorumOnDisk, ASnapshotStartsANewFile) {
  write(1, "superseded");
  write(8, "a", QuorumSnapshot{7, 1, bytes_of("image")});
  write(9, "b");
  disk.cut_power(sim::Loss::everything);
  EXPECT_EQ(recovered_commands(), "ab");
  EXPECT_EQ(must(reopen()).snapshot_index(), 7);
  EXPECT_FALSE(disk.read_file(path).contains("superseded"));
}

}  // namespace
}  // namespace paceline
