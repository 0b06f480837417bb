#include "storage/file_names.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

const Layout two_disks{.directories = 2, .partitions = 2};

// The volume of b1 that holds partition 0, and not partition 1.
Volume& first_partitions_disk(Scenario& s) {
  Volume& volume = s.disk(b1, s.directory_of(b1, 0));
  EXPECT_NE(&volume, &s.disk(b1, s.directory_of(b1, 1)));
  return volume;
}

TEST(FailedDisks, OneFailedDirectoryTakesOnlyItsOwnReplicasOffline) {
  Scenario s{two_disks};
  s.write({"one"});
  Volume& failing = first_partitions_disk(s);
  failing.fail(Reach::everything);
  EXPECT_NE(s.client().produce(b1, "refused"), ErrorCode::none);
  ASSERT_TRUE(s.leader_becomes(b2, 1s));
  EXPECT_TRUE(s.reached(Mark::directory_failed));
  EXPECT_EQ(s.partition(0).offline, Nodes{b1});
  s.write({"two"});

  EXPECT_EQ(s.partition(1).leader, b1);
  s.write({"elsewhere"}, {.partition = 1});

  failing.heal();
  s.stop({b1});
  s.start({b1});
  EXPECT_TRUE(s.all_replicas_hold({"one", "two"}));
}

TEST(FailedDisks, ABrokerStartsWithADeadDirectoryAndDoesNotCopyItsReplicasElsewhere) {
  Scenario s{two_disks};
  s.write({"one"});
  s.stop({b1});
  first_partitions_disk(s).fail(Reach::everything);
  const std::string home = s.directory_of(b1);
  s.start({b1});
  EXPECT_TRUE(s.eventually([&] { return s.in_isr(b1, 1); }));
  EXPECT_TRUE(s.always([&] { return !s.in_isr(b1, 0); }, 10s));
  EXPECT_EQ(s.partition(0).offline, Nodes{b1});
  EXPECT_EQ(s.directory_of(b1), home);
}

TEST(FailedDisks, AReopenedLogRejoinsWithoutWaitingForAWriteToFlushIt) {
  Scenario s{{.topic = {{"flush.messages", "1"}, {"internal.segment.bytes", "200"}}}};
  // A directory stands where the checkpoint that follows a roll must be written.
  const LogLocation log{"/data0", "orders", s.partition().id};
  s.node(b2).host().disk().write_file(log.topic_marker() + ".tmp/file", "");
  s.write(numbered(1, 100));
  s.client().produce(b1, numbered(1, 100).front());  // Whether it is acknowledged is no matter.
  ASSERT_TRUE(s.eventually([&] { return s.reached(Mark::replica_reopened); }));
  EXPECT_TRUE(s.isr_becomes({b1, b2, b3}));
}

TEST(FailedDisks, AShutdownDoesNotWaitForEverForADiskThatHangs) {
  Scenario s;
  s.write({"one"});
  s.disk(b1).stall(Reach::syncs);
  s.stop({b1});
  EXPECT_TRUE(s.logged("stopping before the logs are flushed"));
}

TEST(FailedDisks, AWipedBrokerRefillsItselfBeforeItCountsAgain) {
  Scenario s;
  s.write(numbered(50));
  s.stop({b1});
  s.wipe(b1);
  s.start({b1});
  ASSERT_TRUE(s.eventually([&] { return s.in_isr(b1); }));
  EXPECT_EQ(s.stored(b1), numbered(50));
}

TEST(FailedDisks, ACleanStopDoesNotVouchForADirectoryThatWasWipedSince) {
  Scenario s{two_disks};
  for (const std::int32_t partition : {0, 1}) s.write({"one"}, {.partition = partition});
  s.stop({b3, b2, b1});
  const std::int32_t lost = s.directory_of(b1, 0).starts_with("/data1") ? 0 : 1;
  s.node(b1).wipe("/data1");
  s.start({b1});
  EXPECT_TRUE(s.always([&] { return !s.partition(lost).leader; }, 60s));
  s.start({b2});
  EXPECT_TRUE(s.eventually([&] { return s.in_isr(b1, lost); }));
  EXPECT_EQ(s.stored(b1, lost), Values{"one"});
}

}  // namespace
}  // namespace paceline::sim
