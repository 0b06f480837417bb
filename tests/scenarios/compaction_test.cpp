#include "sim/check/replica_files.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

// Every segment is closed and compacted within half a second.
const Layout eager_compaction{.node = {{"log.cleaner.backoff.ms", "100"}},
                              .topic = {{"cleanup.policy", "compact"},
                                        {"max.compaction.lag.ms", "200"},
                                        {"delete.retention.ms", "300"}}};

void put_key(Scenario& s, const std::string& key, const std::string& value) {
  s.write({value}, {.key = key});
}
void delete_key(Scenario& s, const std::string& key) {
  s.write({""}, {.key = key, .is_tombstone = true});
}

bool comes_to_hold(Scenario& s, const Nodes& replicas, const Values& records) {
  return s.eventually([&] {
    return std::ranges::all_of(replicas,
                               [&](NodeId id) { return s.stored_with_keys(id) == records; });
  });
}

TEST(Compaction, EachKeyKeepsItsLastValueAtItsOffset) {
  Scenario s{eager_compaction};
  put_key(s, "a", "1");
  put_key(s, "b", "2");
  put_key(s, "a", "3");
  put_key(s, "c", "4");
  delete_key(s, "c");
  ASSERT_TRUE(comes_to_hold(s, {b1, b2, b3}, {"b=2", "a=3"}));
  EXPECT_EQ(s.client().fetch(b1, Offset{0}).values, (Values{"2", "3"}));
  EXPECT_EQ(s.client().fetch(b1, Offset{2}).values, Values{"3"});
  EXPECT_EQ(s.client().list_offset(b1, LogEdge::latest).value(), Offset{5});
  EXPECT_EQ(s.client().produce(b1, "keyless"), ErrorCode::invalid_record);
}

TEST(Compaction, AFetchGoesOnPastSegmentsThatHaveNoRecordsLeft) {
  Scenario s{{.node = eager_compaction.node,
              .topic = {{"cleanup.policy", "compact"}, {"internal.segment.bytes", "100"}}}};
  for (const char* value : {"1", "2", "3"}) put_key(s, "a", value);
  put_key(s, "b", "4");
  s.client().set_topic_setting(b1, "min.cleanable.dirty.ratio", "0");
  ASSERT_TRUE(comes_to_hold(s, {b1}, {"a=3", "b=4"}));
  EXPECT_EQ(s.client().fetch(b1, Offset{0}).values, Values{"3"});
}

TEST(Compaction, AnUncommittedValueNeverDisplacesACommittedOne) {
  Scenario s{eager_compaction};
  put_key(s, "a", "committed");
  s.stop({b3, b2});
  s.write({"doubtful"}, {.acks = RequiredAcks::leader, .key = "a"});
  s.run_for(3s);
  EXPECT_EQ(s.stored_with_keys(b1), (Values{"a=committed", "a=doubtful"}));
  s.start({b2});
  EXPECT_TRUE(comes_to_hold(s, {b1, b2}, {"a=doubtful"}));
}

TEST(Compaction, AKeyDeletedWhileAReplicaWasAwayDoesNotComeBack) {
  Scenario s{eager_compaction};
  put_key(s, "gone", "1");
  put_key(s, "kept", "2");
  s.stop({b3});
  delete_key(s, "gone");
  ASSERT_TRUE(comes_to_hold(s, {b1, b2}, {"kept=2"}));

  s.start({b3});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  EXPECT_TRUE(s.reached(Mark::follower_missed_tombstones));
  EXPECT_EQ(s.stored_with_keys(b3), Values{"kept=2"});
}

TEST(Compaction, AFollowerWhoseEndWasCompactedAwayCarriesOnFromThere) {
  Scenario s{eager_compaction};
  put_key(s, "a", "1");
  s.stop({b3});
  put_key(s, "a", "2");
  put_key(s, "a", "3");
  ASSERT_TRUE(comes_to_hold(s, {b1, b2}, {"a=3"}));

  s.start({b3});
  EXPECT_TRUE(comes_to_hold(s, {b3}, {"a=3"}));
  EXPECT_TRUE(s.reached(Mark::gap_trimmed_by_follower));
  EXPECT_FALSE(s.reached(Mark::follower_missed_tombstones));
}

TEST(Compaction, AReplicaThatCopiedACompactedLogStillRecognisesARetry) {
  Scenario s{eager_compaction};
  s.stop({b3});
  const WriteOptions first{.producer = 7, .sequence = 0, .key = "a"};
  s.write({"1"}, first);
  put_key(s, "a", "2");
  ASSERT_TRUE(comes_to_hold(s, {b1}, {"a=2"}));
  s.start({b3});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  ASSERT_EQ(s.client().reassign(b1, Nodes{b3, b2}), ErrorCode::none);
  ASSERT_TRUE(s.leader_becomes(b3));

  s.write({"1"}, first);
  EXPECT_TRUE(s.reached(Mark::duplicate_batch_recognised));
  EXPECT_EQ(s.stored_with_keys(b3), Values{"a=2"});
}

TEST(Compaction, DamageInACompactedSegmentIsMendedByCopyingTheLogAgain) {
  Scenario s{eager_compaction};
  put_key(s, "a", "1");
  put_key(s, "a", "2");
  ASSERT_TRUE(comes_to_hold(s, {b1, b2, b3}, {"a=2"}));
  s.stop({b3});
  s.rot(b3, Offset{1});
  ASSERT_EQ(s.stored_with_keys(b3), Values{});
  s.start({b3});
  EXPECT_TRUE(comes_to_hold(s, {b3}, {"a=2"}));
  EXPECT_TRUE(s.reached(Mark::compacted_log_copied_again));
}

TEST(Compaction, ADamagedReplicaKeepsItsSoundRecordsUntilEnoughOthersHoldThem) {
  Scenario s{eager_compaction};
  put_key(s, "a", "1");
  put_key(s, "a", "2");
  ASSERT_TRUE(comes_to_hold(s, {b1, b2, b3}, {"a=2"}));
  s.stop({b3, b2});
  s.rot(b3, Offset{1});
  s.start({b3});
  ASSERT_TRUE(s.eventually([&] { return contains(s.partition().damaged, b3); }));
  EXPECT_TRUE(s.always([&] { return !s.reached(Mark::compacted_log_copied_again); }, 20s));
  s.start({b2});
  EXPECT_TRUE(comes_to_hold(s, {b3}, {"a=2"}));
}

TEST(Compaction, ItWaitsRatherThanTakeTheLastOfTheDisk) {
  Scenario s{{.node = {{"log.cleaner.backoff.ms", "100"}, {"log.dir.reserved.bytes", "0"}},
              .replicas = {b1},
              .topic = {{"internal.segment.bytes", "25000"}}}};
  for (const char* key : {"a", "a", "b", "c"}) put_key(s, key, std::string(10'000, 'x'));
  s.disk(b1).leave_room(5'000);
  ASSERT_EQ(s.client().set_topic_setting(b1, "cleanup.policy", "compact"), ErrorCode::none);
  s.run_for(3s);
  EXPECT_FALSE(s.logged("cannot be compacted"));
  s.disk(b1).leave_room(1'000'000);
  EXPECT_TRUE(s.eventually([&] { return s.stored_with_keys(b1).size() == 3; }));
}

TEST(Compaction, AReplicaThatLosesTheRecordWhichDisplacedAnotherGetsThatOneBack) {
  Layout layout = eager_compaction;
  layout.replicas = {b1, b2};
  layout.topic["min.insync.replicas"] = "1";
  layout.topic["unclean.leader.election.enable"] = "true";
  Scenario s{layout};
  put_key(s, "a", "1");
  s.kill({b2});
  put_key(s, "a", "2");
  ASSERT_TRUE(comes_to_hold(s, {b1}, {"a=2"}));
  s.kill({b1});
  s.node(b2).start();
  ASSERT_TRUE(s.leader_becomes(b2));

  s.node(b1).start();

  EXPECT_TRUE(comes_to_hold(s, {b1, b2}, {"a=1"}));
}

// The syncs that wait return, and the next ones hang.
void let_syncs_through_once(Scenario& s, NodeId id) {
  s.disk(id).stall(Reach::nothing);
  s.disk(id).stall(Reach::syncs);
}

bool is_swapping(Scenario& s, NodeId id) {
  const Inode& directory = *s.node(id).host().disk().inspect(s.directory_of(id));
  return std::ranges::any_of(segments_in(directory),
                             [](const SegmentFile& file) { return file.name.contains(".swap-"); });
}

[[nodiscard]] bool hang_in_a_swap(Scenario& s, NodeId id) {
  for (int round = 0; round < 30 && !is_swapping(s, id); ++round) {
    let_syncs_through_once(s, id);
    s.run_for(300ms);
  }
  return is_swapping(s, id);
}

TEST(Compaction, ALeaderServesOnWhicheverOfItsSyncsHangs) {
  Layout layout = eager_compaction;
  layout.node["replica.lag.time.max.ms"] = "2000";
  Scenario s{layout};
  for (int round = 0; round < 30; ++round) {
    let_syncs_through_once(s, b1);
    put_key(s, "a", std::to_string(round));
    ASSERT_TRUE(s.always([&] { return s.partition().leader == b1; }, 5s));
    ASSERT_EQ(s.read().back(), std::to_string(round));
  }
  EXPECT_THAT(s.stored_with_keys(b1), testing::Not(testing::Contains("a=10")));
  EXPECT_FALSE(s.reached(Mark::handed_over_for_stall));

  s.disk(b1).heal();
  EXPECT_TRUE(comes_to_hold(s, {b1}, {"a=29"}));
  EXPECT_TRUE(s.eventually([&] { return !is_swapping(s, b1); }));
}

TEST(Compaction, ASwapIsFinishedAfterItsBrokerHasCutItsTail) {
  Scenario s{eager_compaction};
  s.disk(b1).stall(Reach::syncs);
  put_key(s, "a", "1");
  put_key(s, "a", "2");
  ASSERT_TRUE(hang_in_a_swap(s, b1));
  s.cut_off(b1, {b2, b3, c1});
  s.write({"doubtful"}, {.acks = RequiredAcks::leader, .key = "b"});
  ASSERT_TRUE(s.leader_becomes(b2));
  put_key(s, "a", "3");

  s.heal();
  ASSERT_TRUE(
      s.eventually([&] { return !contains(s.stored_with_keys(b1), std::string{"b=doubtful"}); }));
  ASSERT_TRUE(is_swapping(s, b1));
  s.disk(b1).heal();
  EXPECT_TRUE(comes_to_hold(s, {b1}, {"a=3"}));
  EXPECT_TRUE(s.eventually([&] { return !is_swapping(s, b1); }));
}

TEST(Compaction, ARetentionCheckThatMeetsASwapIsMadeUpForAfterIt) {
  Layout layout = eager_compaction;
  layout.node["log.retention.check.interval.ms"] = "60000";
  layout.replicas = {b1};
  layout.topic["cleanup.policy"] = "compact,delete";
  layout.topic["retention.ms"] = "1";
  Scenario s{layout};
  s.disk(b1).stall(Reach::syncs);
  put_key(s, "a", "1");
  put_key(s, "a", "2");
  ASSERT_TRUE(hang_in_a_swap(s, b1));
  s.run_for(60s);
  ASSERT_FALSE(s.reached(Mark::segment_expired));

  s.disk(b1).heal();
  EXPECT_TRUE(s.eventually([&] { return s.reached(Mark::segment_expired); }, 5s));
}

TEST(DeleteRecords, TheNewStartHoldsOnAReplicaThatWasAwayAndLeadsLater) {
  Scenario s;
  s.write(numbered(5));
  s.stop({b3});
  EXPECT_EQ(s.client().delete_records(b1, Offset{6}), ErrorCode::offset_out_of_range);
  ASSERT_EQ(s.client().delete_records(b1, Offset{3}), ErrorCode::none);
  s.start({b3});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  s.kill({b1, b2});
  ASSERT_TRUE(s.leader_becomes(b3));
  s.start({b2});
  ASSERT_TRUE(s.isr_becomes({b2, b3}));

  EXPECT_EQ(s.client().list_offset(b3, LogEdge::earliest).value(), Offset{3});
  EXPECT_EQ(s.client().fetch(b3, Offset{2}).error, ErrorCode::offset_out_of_range);
  EXPECT_EQ(s.read(0, Offset{3}), (Values{"r3", "r4"}));
}

TEST(DeleteRecords, AnUncleanLeaderWritesNothingAtDeletedOffsets) {
  Scenario s{{.topic = {{"unclean.leader.election.enable", "true"}, {"min.insync.replicas", "1"}}}};
  s.write({"shared"});
  s.stop({b3});
  s.write(numbered(5));
  ASSERT_EQ(s.client().delete_records(b1, Offset{4}), ErrorCode::none);
  s.kill({b1, b2});
  s.start({b3});
  ASSERT_TRUE(s.leader_becomes(b3));
  s.write({"new"});
  EXPECT_EQ(s.read(0, Offset{4}), Values{"new"});
}

}  // namespace
}  // namespace paceline::sim
