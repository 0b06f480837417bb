#include <gtest/gtest.h>

#include <set>

#include "sim/world/sim_disk.h"

namespace paceline::sim {
namespace {

Result<> write(File& file, std::uint64_t position, std::string_view text) {
  const ByteView bytes = as_bytes(text);
  return file.write(position, {&bytes, 1});
}

std::shared_ptr<File> create_synced(SimDisk& disk, const std::string& path, std::string_view text) {
  auto file = disk.open(path, OpenMode::emptied).value();
  EXPECT_TRUE(write(*file, 0, text));
  EXPECT_TRUE(file->sync());
  return file;
}

TEST(SimDisk, AnOpenFileOutlivesItsName) {
  SimDisk disk;
  const auto file = create_synced(disk, "/a", "one");
  ASSERT_TRUE(disk.rename("/a", "/b"));
  ASSERT_TRUE(write(*file, 3, "two"));
  EXPECT_EQ(disk.read_file("/b"), "onetwo");
  ASSERT_TRUE(disk.remove("/b"));
  EXPECT_EQ(file->size(), 6);
  EXPECT_TRUE(is_missing(disk.open("/b", OpenMode::existing).error()));
}

TEST(SimDisk, RefusesWhatLinuxRefuses) {
  SimDisk disk;
  disk.write_file("/full/file", "x");
  ASSERT_TRUE(disk.make_directory("/other"));
  EXPECT_TRUE(is_missing(disk.open("/nowhere/file", OpenMode::or_create).error()));
  EXPECT_EQ(disk.open("/full", OpenMode::existing).error().code, std::errc::is_a_directory);
  EXPECT_EQ(disk.rename("/other", "/full").error().code, std::errc::directory_not_empty);
  EXPECT_EQ(disk.make_directory("/full/file/below").error().code, std::errc::not_a_directory);
  EXPECT_EQ(disk.make_directory(std::string(256, 'x')).error().code, std::errc::filename_too_long);
}

TEST(SimDisk, ALockHasOneHolder) {
  SimDisk disk;
  ASSERT_TRUE(disk.make_directory("/data"));
  auto lock = disk.lock("/data").value();
  EXPECT_EQ(disk.lock("/data").error().code, std::errc::resource_unavailable_try_again);
  lock.reset();
  EXPECT_TRUE(disk.lock("/data"));
}

TEST(SimDisk, ASyncedFileVanishesUnlessItsDirectoryWasSyncedToo) {
  SimDisk disk;
  create_synced(disk, "/kept", "x");
  ASSERT_TRUE(disk.sync_directory("/"));
  create_synced(disk, "/lost", "x");
  disk.cut_power(Loss::everything);
  EXPECT_EQ(disk.read_file("/kept"), "x");
  EXPECT_FALSE(disk.exists("/lost"));
}

TEST(SimDisk, APowerCutDropsShortensOrTearsOnlyTheUnsyncedTail) {
  const std::string tail(4000, 't');
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SimDisk disk{seed};
    disk.write_file("/log", "synced");
    ASSERT_TRUE(write(*disk.open("/log", OpenMode::existing).value(), 6, tail));
    disk.cut_power();
    const std::string found = disk.read_file("/log");
    ASSERT_TRUE(found.starts_with("synced"));
    if (found.contains('\0')) {
      outcomes.insert("torn");
    } else if (found == "synced") {
      outcomes.insert("dropped");
    } else {
      outcomes.insert(found.ends_with(tail) ? "whole" : "shortened");
    }
  }
  EXPECT_EQ(outcomes, (std::set<std::string>{"dropped", "shortened", "torn", "whole"}));
}

TEST(SimDisk, AnUnsyncedRenameLeavesTheOldFileOrTheNewOne) {
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SimDisk disk{seed};
    disk.write_file("/state", "old");
    create_synced(disk, "/state.tmp", "new");
    ASSERT_TRUE(disk.rename("/state.tmp", "/state"));
    disk.cut_power();
    outcomes.insert(disk.read_file("/state"));
  }
  EXPECT_EQ(outcomes, (std::set<std::string>{"new", "old"}));
}

TEST(SimDisk, AFullDiskRefusesWritesUntilItHasRoom) {
  SimDisk disk;
  const auto file = create_synced(disk, "/log", "");
  disk.fail_writes(std::errc::no_space_on_device);
  EXPECT_EQ(write(*file, 0, "record").error().code, std::errc::no_space_on_device);
  EXPECT_LT(file->size().value(), 6);
  disk.fail_writes({});
  EXPECT_TRUE(write(*file, 0, "record"));
}

TEST(SimDisk, RewindingUndoesWhatFollowedTheCrashPoint) {
  SimDisk disk;
  bool reached = false;
  disk.set_crash_point(1, [&] { reached = true; });
  ASSERT_TRUE(disk.make_directory("/before"));
  EXPECT_FALSE(reached);
  ASSERT_TRUE(disk.make_directory("/after"));
  EXPECT_TRUE(reached);
  disk.rewind();
  EXPECT_TRUE(disk.exists("/before"));
  EXPECT_FALSE(disk.exists("/after"));
}

}  // namespace
}  // namespace paceline::sim
