#include <gtest/gtest.h>

#include "sim/world/world.h"

namespace paceline::sim {
namespace {

// A host with two volumes, and a file on the first that holds "old".
struct SimVolume : testing::Test {
  SimVolume() {
    disk.write_file("/data0/log", "old");
    disk.write_file("/data1/log", "");
    file = disk.open("/data0/log", OpenMode::existing).value();
  }

  Result<> put(std::uint64_t position, std::string_view text) {
    const ByteView bytes = as_bytes(text);
    return file->write(position, {&bytes, 1});
  }
  std::string contents() const { return disk.read_file("/data0/log"); }
  std::uint64_t room() { return disk.space("/data0").value().available; }

  World world;
  SimDisk& disk = world.host("a").disk();
  Volume& volume = disk.mount("/data0");
  Volume& neighbour = disk.mount("/data1");
  std::shared_ptr<File> file;
};

TEST_F(SimVolume, AFullOneTakesWhatFitsAndGetsRoomBackFromTruncationAndRemoval) {
  volume.leave_room(2);
  EXPECT_EQ(put(3, "newer").error().code, std::errc::no_space_on_device);
  EXPECT_EQ(contents(), "oldne");
  EXPECT_TRUE(put(0, "OLD")) << "overwriting needs no room";
  ASSERT_TRUE(file->truncate(3));
  EXPECT_EQ(room(), 2);
  ASSERT_TRUE(disk.remove("/data0/log"));
  EXPECT_EQ(room(), 5);
  EXPECT_EQ(disk.space("/data1").value().available, Volume::capacity);
}

TEST_F(SimVolume, AnotherProgramMayTakeWhateverIsFreed) {
  volume.leave_room(0, FreedSpace::taken_by_others);
  ASSERT_TRUE(file->truncate(0));
  EXPECT_EQ(room(), 0);
}

TEST_F(SimVolume, ReservedSpaceCanBeWrittenWhenNoOtherIsLeft) {
  file->reserve(3, 5);
  volume.leave_room(0);
  EXPECT_TRUE(put(3, "newer"));
  EXPECT_FALSE(put(8, "!"));
}

TEST_F(SimVolume, AFullOneRefusesSomeNewNames) {
  volume.leave_room(0);
  int created = 0;
  for (int i = 0; i < 40; ++i) created += disk.make_directory(fmt::format("/data0/{}", i)) ? 1 : 0;
  EXPECT_GT(created, 0);
  EXPECT_LT(created, 40);
}

TEST_F(SimVolume, AFailureReachesOnlyItsOwnOperationsAndVolume) {
  volume.fail(Reach::writes);
  EXPECT_EQ(put(3, "new").error().code, std::errc::io_error);
  EXPECT_FALSE(disk.rename("/data0/log", "/data0/other"));
  EXPECT_TRUE(file->sync());
  volume.fail(Reach::syncs);
  EXPECT_TRUE(put(3, "new"));
  EXPECT_FALSE(disk.sync_directory("/data0"));
  volume.fail(Reach::everything);
  EXPECT_FALSE(disk.list("/data0"));
  EXPECT_TRUE(disk.list("/data1"));
  EXPECT_EQ(neighbour.tally.failures, 0);
}

struct FailedSync : SimVolume {
  void SetUp() override {
    ASSERT_TRUE(put(3, "new"));
    volume.fail(Reach::syncs);
    ASSERT_FALSE(file->sync());
    volume.heal();
    ASSERT_TRUE(put(6, "end"));
    ASSERT_TRUE(file->sync());
    ASSERT_EQ(contents(), "oldnewend");
  }

  const std::string with_hole = std::string{"old"} + std::string(3, '\0') + "end";
};

TEST_F(FailedSync, LeavesAHoleThatAPowerCutReveals) {
  disk.cut_power();
  EXPECT_EQ(contents(), with_hole);
}

TEST_F(FailedSync, LeavesAHoleThatForgettingTheCacheReveals) {
  ASSERT_TRUE(put(9, "dirty"));
  file->forget_cache(0, 100);
  EXPECT_EQ(contents(), with_hole + "dirty");
}

TEST_F(FailedSync, IsMadeGoodByWritingTheBytesAgain) {
  ASSERT_TRUE(put(3, "new"));
  ASSERT_TRUE(file->sync());
  disk.cut_power(Loss::everything);
  EXPECT_EQ(contents(), "oldnewend");
}

TEST_F(SimVolume, APowerCutAfterAnOverwriteSparesTheSyncedBytesAroundIt) {
  for (int round = 0; round < 50; ++round) {
    ASSERT_TRUE(put(1, "L"));
    disk.cut_power();
    EXPECT_TRUE(contents() == "old" || contents() == "oLd") << contents();
  }
}

TEST_F(SimVolume, RotIsOnThePlatter) {
  FileContents& rotting = disk.contents_of("/data0/log");
  rotting.flip_bit(0, 5);
  rotting.zero({1, 2});
  rotting.lose_from(2);
  disk.cut_power(Loss::everything);
  EXPECT_EQ(contents(), (std::string{'O', '\0'}));
}

TEST_F(SimVolume, AWipedDirectoryStaysGoneAndSparesItsNeighbour) {
  disk.erase("/data0");
  disk.cut_power();
  EXPECT_FALSE(disk.exists("/data0"));
  EXPECT_TRUE(disk.exists("/data1/log"));
}

TEST_F(SimVolume, AStallHoldsUpOnlyTheLoopThatTouchedIt) {
  Process process{world.host("a")};
  Loop& writer = process.add_loop();
  Loop& bystander = process.add_loop();
  volume.stall(Reach::everything);
  writer.post([&] { EXPECT_TRUE(put(3, "new")); });
  world.run_for(1s);

  std::string ran;
  writer.post([&] { ran += "writer "; });
  bystander.post([&] { ran += disk.list("/data1") ? "bystander " : ""; });
  world.run_for(1s);
  EXPECT_EQ(ran, "bystander ");
  volume.stall(Reach::nothing);
  world.run_for(1s);
  EXPECT_EQ(ran, "bystander writer ");
}

TEST_F(SimVolume, AStallOfSyncsHoldsUpTheJobThatSyncsAndNotItsLoop) {
  Process process{world.host("a")};
  Loop& loop = process.add_loop();
  volume.stall(Reach::syncs);
  std::string done;
  loop.offload([&] { EXPECT_TRUE(file->sync()); }, [&] { done += "sync "; });
  loop.offload([&] { EXPECT_TRUE(put(3, "new")); }, [&] { done += "write "; });
  world.run_for(1s);
  EXPECT_EQ(done, "write ");
  volume.stall(Reach::nothing);
  world.run_for(1s);
  EXPECT_EQ(done, "write sync ");
}

}  // namespace
}  // namespace paceline::sim
