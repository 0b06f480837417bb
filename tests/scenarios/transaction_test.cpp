#include "tests/scenarios/scripted_transactions.h"

namespace paceline::sim {
namespace {

constexpr ErrorCode accepted = ErrorCode::none;

// The coordinators are to be on the third broker, which holds no records.
const Layout apart_from_coordinator{.node = {{"offsets.topic.replication.factor", "1"},
                                             {"transaction.state.log.replication.factor", "1"}},
                                    .replicas = {b1, b2},
                                    .topic = {{"min.insync.replicas", "1"}}};

TEST(Transactions, ReadCommittedStopsJustBeforeTheOldestOpenOne) {
  Scenario s{{.node = {{"replica.selector.class",
                        "org.apache.kafka.common.replica.RackAwareReplicaSelector"}}}};
  place_coordinators(s, {b3, b2, b1});
  ScriptedProducer slow(s, Protocol::older, "slow");
  ScriptedProducer quick(s, Protocol::epoch_for_each, "quick");
  s.write({"before"});
  ASSERT_EQ(slow.write("open"), accepted);
  ASSERT_EQ(quick.write("committed"), accepted);
  ASSERT_EQ(quick.end(Ending::commit), accepted);
  for (const NodeId replica : {b1, b2}) {
    ASSERT_TRUE(
        s.eventually([&] { return read_committed(s, replica).high_watermark == Offset{4}; }));
    EXPECT_EQ(read_committed(s, replica).stable_end, Offset{1});
    EXPECT_EQ(read_committed(s, replica).values, Values{"before"});
    EXPECT_EQ(read_committed(s, replica, Offset{2}).values, Values{});
  }
  ASSERT_EQ(slow.end(Ending::abort), accepted);
  for (const NodeId replica : {b1, b2})
    EXPECT_TRUE(comes_to_show(s, replica, {"before", "committed"}));
}

TEST(Transactions, AMarkerThatIsNotCommittedDecidesNothing) {
  Scenario s{apart_from_coordinator};
  place_coordinators(s, {b3});
  ScriptedProducer till(s, Protocol::epoch_for_each);
  ASSERT_EQ(till.write("doomed"), accepted);
  s.block(b1, {b2});
  ASSERT_EQ(till.end(Ending::abort), accepted);
  ASSERT_TRUE(s.eventually([&] { return s.stored(b1).size() == 2; }));
  EXPECT_EQ(read_committed(s, b1).stable_end, Offset{0});

  s.kill({b1});
  s.heal();
  ASSERT_TRUE(s.leader_becomes(b2));
  ASSERT_TRUE(comes_to_show(s, b2, {}));
  ASSERT_EQ(till.write("kept"), accepted);
  ASSERT_EQ(till.end(Ending::commit), accepted);
  s.start({b1});
  ASSERT_TRUE(s.isr_becomes({b1, b2}));
  s.kill({b2});
  ASSERT_TRUE(s.leader_becomes(b1));
  EXPECT_TRUE(comes_to_show(s, b1, {"kept"}));
}

TEST(Transactions, ADeposedCoordinatorSaysNeitherYesNorNo) {
  Scenario s;
  place_coordinators(s, {b3, b2, b1});
  ScriptedProducer zombie(s, Protocol::epoch_for_each);
  ASSERT_EQ(zombie.write("zombie's"), accepted);
  s.cut_off(b3, {b1, b2, c1});
  ASSERT_TRUE(s.eventually([&] { return transaction_coordinator(s) == b2; }));
  s.run_for(100ms);
  ScriptedProducer successor(s, Protocol::epoch_for_each);
  EXPECT_EQ(zombie.end(Ending::commit, b3), ErrorCode::coordinator_not_available);
  EXPECT_EQ(successor.end(Ending::abort, b3), ErrorCode::coordinator_not_available);
  s.heal();
  EXPECT_EQ(zombie.write("late"), ErrorCode::invalid_producer_epoch);
  EXPECT_EQ(zombie.end(Ending::commit), ErrorCode::producer_fenced);
  EXPECT_TRUE(comes_to_show(s, b1, {}));
}

TEST(Transactions, AReplicaThatNeverSawAPurgedMarkerCopiesTheLogAgain) {
  Scenario s{{.node = {{"log.cleaner.backoff.ms", "100"}},
              .topic = {{"cleanup.policy", "compact"},
                        {"max.compaction.lag.ms", "200"},
                        {"delete.retention.ms", "300"}}}};
  place_coordinators(s, {b1, b2, b3});
  ScriptedProducer first(s, Protocol::older, "first");
  ScriptedProducer second(s, Protocol::epoch_for_each, "second");
  ASSERT_EQ(first.write("committed", "a"), accepted);
  ASSERT_EQ(second.write("aborted", "a"), accepted);
  s.stop({b3});
  ASSERT_EQ(first.end(Ending::commit), accepted);
  ASSERT_EQ(second.end(Ending::abort), accepted);
  ASSERT_TRUE(s.eventually([&] { return s.stored_with_keys(b1) == Values{"a=committed"}; }));
  EXPECT_TRUE(s.reached(Mark::marker_purged));

  s.start({b3});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  EXPECT_TRUE(s.reached(Mark::follower_missed_tombstones));
  ASSERT_EQ(s.client().reassign(b1, Nodes{b3, b2}), accepted);
  ASSERT_TRUE(s.leader_becomes(b3));
  ASSERT_EQ(second.write("later", "b"), accepted);
  ASSERT_EQ(second.end(Ending::commit), accepted);
  EXPECT_TRUE(comes_to_show(s, b3, {"committed", "later"}));
}

TEST(Transactions, ADelayedEndDoesNotEndTheNextOne) {
  Scenario s;
  place_coordinators(s, {b3, b2, b1});
  ScriptedProducer till(s, Protocol::epoch_for_each);
  ASSERT_EQ(till.write("first"), accepted);
  ScriptedProducer retry = till;
  ScriptedProducer delayed = till;
  ASSERT_EQ(till.end(Ending::commit), accepted);
  EXPECT_EQ(retry.end(Ending::commit), accepted);
  ASSERT_EQ(till.write("half of the second"), accepted);
  EXPECT_EQ(delayed.end(Ending::commit), ErrorCode::producer_fenced);
  EXPECT_EQ(delayed.write("stray"), ErrorCode::invalid_producer_epoch);
  ASSERT_EQ(till.end(Ending::abort), accepted);
  EXPECT_TRUE(comes_to_show(s, b1, {"first"}));
}

TEST(Transactions, AnOlderProducerCannotWriteOutsideItsTransaction) {
  Scenario s;
  place_coordinators(s, {b3, b2, b1});
  ScriptedProducer till(s, Protocol::older);
  ASSERT_EQ(till.write("inside"), accepted);
  ASSERT_EQ(till.end(Ending::commit), accepted);
  ASSERT_TRUE(comes_to_show(s, b1, {"inside"}));
  EXPECT_EQ(s.client().await(till.send("delayed")), ErrorCode::transaction_abortable);
  EXPECT_EQ(s.stored(b1).size(), 2);
}

TEST(Transactions, AConfirmationThatItsMarkerOvertookOpensNothing) {
  Scenario s{apart_from_coordinator};
  place_coordinators(s, {b3});
  ScriptedProducer till(s, Protocol::older);
  ASSERT_EQ(till.write("first"), accepted);
  ASSERT_EQ(till.end(Ending::commit), accepted);
  ASSERT_EQ(till.add(), accepted);
  s.delay(b3, b1, 2s);
  const auto write = till.send("too late");
  s.run_for(100ms);
  s.heal();
  ASSERT_EQ(till.end(Ending::abort), accepted);
  EXPECT_EQ(s.client().await(write), ErrorCode::transaction_abortable);
  EXPECT_TRUE(s.reached(Mark::enlistment_overtaken_by_marker));
  EXPECT_TRUE(comes_to_show(s, b1, {"first"}));
}

TEST(Transactions, ADelayedMarkerDoesNotEndTheNextOne) {
  Scenario s{apart_from_coordinator};
  place_coordinators(s, {b3});
  ScriptedProducer till(s, Protocol::older);
  ASSERT_EQ(till.write("first"), accepted);
  ASSERT_EQ(till.end(Ending::commit), accepted);
  ASSERT_EQ(till.write("second"), accepted);
  s.delay(b3, b1, 15s);
  ASSERT_EQ(till.end(Ending::commit), accepted);
  s.run_for(100ms);
  s.heal();
  ASSERT_TRUE(comes_to_show(s, b1, {"first", "second"}));
  ASSERT_EQ(till.write("third"), accepted);
  ASSERT_TRUE(s.eventually([&] { return s.reached(Mark::stale_marker_refused); }));
  ASSERT_EQ(till.end(Ending::abort), accepted);
  EXPECT_TRUE(comes_to_show(s, b1, {"first", "second"}));
}

TEST(Transactions, ANewCoordinatorKnowsEveryPartitionOfAnOpenOne) {
  for (const Protocol protocol : {Protocol::older, Protocol::epoch_for_each}) {
    Scenario s;
    place_coordinators(s, {b3, b2, b1});
    ScriptedProducer till(s, protocol);
    ASSERT_EQ(till.write("order"), accepted);
    s.kill({b3});
    ASSERT_TRUE(s.eventually([&] { return transaction_coordinator(s) == b2; }));
    s.run_for(500ms);
    ASSERT_EQ(till.commit_offset(Offset{7}), accepted);
    EXPECT_EQ(stable_group_offset(s).error(), ErrorCode::unstable_offset_commit);
    ASSERT_EQ(till.end(Ending::commit), accepted);
    EXPECT_TRUE(comes_to_show(s, b1, {"order"}));
    EXPECT_TRUE(s.eventually([&] { return stable_group_offset(s) == Offset{7}; }));
  }
}

TEST(Transactions, ANewCoordinatorFinishesWhatWasDecided) {
  Scenario s{{.replicas = {b1}}};
  place_coordinators(s, {b3, b2, b1});
  ScriptedProducer till(s, Protocol::epoch_for_each);
  ASSERT_EQ(till.write("order"), accepted);
  ASSERT_EQ(till.commit_offset(Offset{7}), accepted);
  s.stop({b1});
  ASSERT_EQ(till.end(Ending::commit), accepted);
  s.kill({b3});
  s.start({b1});
  EXPECT_TRUE(comes_to_show(s, b1, {"order"}));
  EXPECT_TRUE(s.reached(Mark::transaction_finished_after_failover));
  EXPECT_TRUE(s.eventually([&] { return stable_group_offset(s) == Offset{7}; }));
}

TEST(Transactions, DamageThatHidesAMarkerHoldsReadersBackUntilItIsRepaired) {
  Layout layout = apart_from_coordinator;
  layout.topic["flush.messages"] = "1";
  layout.topic["unclean.leader.election.enable"] = "true";
  Scenario s{layout};
  place_coordinators(s, {b3});
  ScriptedProducer till(s, Protocol::older);
  s.write({"before"});
  for (const Ending ending : {Ending::abort, Ending::commit}) {
    ASSERT_EQ(till.write(ending == Ending::abort ? "aborted" : "committed"), accepted);
    ASSERT_EQ(till.end(ending), accepted);
  }
  ASSERT_TRUE(comes_to_show(s, b1, {"before", "committed"}));
  s.stop({b2});
  s.kill({b1});
  s.rot(b1, Offset{2});
  s.start({b1});
  ASSERT_TRUE(s.leader_becomes(b1));
  EXPECT_EQ(read_committed(s, b1).stable_end, Offset{1});
  s.start({b2});
  ASSERT_TRUE(s.eventually([&] { return s.reached(Mark::transactions_read_again); }));
  ASSERT_EQ(s.client().reassign(b1, Nodes{b1}), accepted);
  EXPECT_TRUE(comes_to_show(s, b1, {"before", "committed"}));
}

TEST(Transactions, OneThatOutlivesItsFirstRecordsIsStillAbortedAsAWhole) {
  Scenario s{{.node = {{"log.retention.check.interval.ms", "100"}},
              .topic = {{"internal.segment.bytes", "100"}}}};
  place_coordinators(s, {b3, b2, b1});
  ScriptedProducer till(s, Protocol::epoch_for_each);
  for (const char* value : {"expired", "aborted"}) ASSERT_EQ(till.write(value), accepted);
  s.write({"plain"});
  ASSERT_EQ(s.client().delete_records(b1, Offset{1}), accepted);
  ASSERT_TRUE(s.eventually([&] { return s.stored(b2) == Values{"aborted", "plain"}; }));
  EXPECT_EQ(read_committed(s, b1, Offset{1}).stable_end, Offset{1});
  ASSERT_EQ(till.end(Ending::abort), accepted);
  s.kill({b2});
  s.start({b2});
  ASSERT_TRUE(s.isr_becomes({b1, b2, b3}));
  s.stop({b1});
  ASSERT_TRUE(s.leader_becomes(b2));
  EXPECT_TRUE(
      s.eventually([&] { return read_committed(s, b2, Offset{1}).values == Values{"plain"}; }));
}

}  // namespace

}  // namespace paceline::sim
