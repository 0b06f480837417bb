#include "storage/data_directories.h"

#include "tests/unit/storage/log_fixture.h"

namespace paceline {
namespace {

struct Directories : testing::Test {
  Result<DataDirectories> open(const std::vector<std::string>& paths = {"/var/a"},
                               NodeId node = b1) {
    return DataDirectories::open(disk, paths, node, random);
  }

  sim::SimDisk disk;
  Random random{1};
  const PartitionId partition{Uuid{1, 2}, 0};
};

TEST_F(Directories, AnIdentitySurvivesAPowerCutRightAfterTheFirstStart) {
  const std::vector<Uuid> ids = must(open()).ids();
  disk.cut_power(sim::Loss::everything);
  EXPECT_EQ(must(open()).ids(), ids);
}

TEST_F(Directories, ASecondProcessIsLockedOutUntilTheFirstIsGone) {
  std::optional first{must(open())};
  EXPECT_THAT(complaint_of(open()), HasSubstr("locked by another process"));
  first.reset();
  EXPECT_TRUE(open());
}

TEST_F(Directories, AnotherNodesDirectoryIsRefused) {
  must(open());
  EXPECT_THAT(complaint_of(open({"/var/a"}, b2)), HasSubstr("belongs to node 1"));
}

TEST_F(Directories, AnotherClustersDirectoryIsRefused) {
  must(must(open({"/var/a"})).join("blue"));
  must(must(open({"/var/b"})).join("green"));
  EXPECT_THAT(complaint_of(must(open()).join("green")), HasSubstr("belongs to cluster blue"));
  EXPECT_THAT(complaint_of(open({"/var/a", "/var/b"})), HasSubstr("belongs to cluster green"));
}

TEST_F(Directories, KafkasOwnDirectoryIsRefused) {
  disk.write_file("/var/a/meta.properties", "");
  EXPECT_THAT(complaint_of(open()), HasSubstr("Apache Kafka"));
}

TEST_F(Directories, RecordsWhoseIdentityIsGoneAreNotAdopted) {
  disk.write_file(LogLocation{"/var/a", "orders", partition}.topic_marker(), "");
  EXPECT_THAT(complaint_of(open()), HasSubstr("is gone"));
}

TEST_F(Directories, ADamagedIdentityIsNotReplaced) {
  must(open());
  flip_byte(disk, "/var/a/identity", 20);
  EXPECT_THAT(complaint_of(open()), HasSubstr("checksum"));
}

TEST_F(Directories, ACleanStopVouchesOnlyForTheLogsThatItFlushed) {
  const DataDirectories directories = must(open());
  const PartitionOffsets flushed{{partition, 10_at}};
  EXPECT_EQ(directories.clean_stop_epoch(flushed), std::nullopt);
  must(directories.record_clean_stop(BrokerEpoch{5}, flushed));
  EXPECT_EQ(directories.clean_stop_epoch(flushed), BrokerEpoch{5});
  EXPECT_EQ(directories.clean_stop_epoch({{partition, 9_at}}), std::nullopt);
  EXPECT_EQ(directories.clean_stop_epoch({}), std::nullopt);
}

TEST_F(Directories, HighWatermarksSurviveAChangeInTheNumberOfShards) {
  must(open());
  must(save_high_watermarks(disk, "/var/a", 0, {{{partition, 9_at}}}));
  must(save_high_watermarks(disk, "/var/a", 3, {{{partition, 4_at}}}));
  EXPECT_EQ(load_high_watermarks(disk, {"/var/a"}).at(partition), 9_at);
}

}  // namespace
}  // namespace paceline
