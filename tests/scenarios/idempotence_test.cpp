#include "tests/scenarios/scenario.h"

namespace paceline::sim {
namespace {

WriteOptions batch_number(std::int32_t sequence, std::int64_t producer = 7) {
  return {.producer = producer, .sequence = sequence};
}

TEST(Idempotence, ARetryIsAcknowledgedOnlyOnceItsOriginalIsCommitted) {
  Scenario s;
  s.block(b1, {b3});
  const auto original = s.client().send(b1, "one", batch_number(0));
  s.run_for(100ms);
  const auto retry = s.client().send(b1, "one", batch_number(0));
  EXPECT_TRUE(s.always([&] { return !*original && !*retry; }, 1s));
  EXPECT_TRUE(s.reached(Mark::duplicate_batch_recognised));

  s.heal();
  EXPECT_EQ(s.client().await(retry), ErrorCode::none);
  EXPECT_EQ(s.read(), Values{"one"});
}

TEST(Idempotence, ANewLeaderRecognisesARetryOfWhatItCopied) {
  Scenario s;
  s.write({"one"}, batch_number(0));
  s.kill({b1});
  ASSERT_TRUE(s.leader_becomes(b2));
  s.write({"one"}, batch_number(0));
  EXPECT_TRUE(s.reached(Mark::duplicate_batch_recognised));
  EXPECT_EQ(s.read(), Values{"one"});
}

TEST(Idempotence, TheRetryOfABatchThatWasTruncatedIsWrittenAgain) {
  Scenario s;
  s.write({"one"}, batch_number(0));
  s.cut_off(b1, {b2, b3});
  ASSERT_EQ(s.client().produce(b1, "two", batch_number(1)), ErrorCode::not_leader_or_follower);
  s.heal();
  ASSERT_TRUE(s.all_replicas_hold({"one"}));

  s.stop({*s.partition().leader});
  ASSERT_TRUE(s.leader_becomes(b1));
  s.write({"two"}, batch_number(1));
  EXPECT_EQ(s.read(), (Values{"one", "two"}));
}

TEST(Idempotence, ADeposedLeaderDoesNotJudgeASequenceByItsStaleState) {
  Scenario s;
  s.write({"one"}, batch_number(0));
  s.cut_off(b1, {b2, b3, c1});
  ASSERT_TRUE(s.leader_becomes(b2));
  s.write({"two"}, batch_number(1));
  // To b1 this looks like a gap, which a producer may take for fatal.
  EXPECT_EQ(s.client().produce(b1, "three", batch_number(2)), ErrorCode::not_enough_replicas);
}

TEST(Idempotence, ASecondBatchCannotOvertakeTheFirstIntoAnEmptyPartition) {
  Scenario s;
  ASSERT_EQ(s.client().produce(b2, "first", batch_number(0)), ErrorCode::not_leader_or_follower);
  EXPECT_EQ(s.client().produce(b1, "second", batch_number(1)),
            ErrorCode::out_of_order_sequence_number);
  s.write({"first"}, batch_number(0));
  s.write({"second"}, batch_number(1));
  EXPECT_EQ(s.read(), (Values{"first", "second"}));
}

TEST(Idempotence, ASecondBatchCannotOvertakeARefusedFirstIntoAPartitionWithRecords) {
  Scenario s;
  s.write({"older"});
  ASSERT_EQ(s.client().produce(b2, "first", batch_number(0)), ErrorCode::not_leader_or_follower);
  s.stop({b1});
  ASSERT_TRUE(s.leader_becomes(b2));
  EXPECT_EQ(s.client().produce(b2, "second", batch_number(1)),
            ErrorCode::out_of_order_sequence_number);
  EXPECT_TRUE(s.reached(Mark::second_batch_held_behind_refused_first));
  s.write({"first"}, batch_number(0));
  s.write({"second"}, batch_number(1));
  EXPECT_EQ(s.read(), (Values{"older", "first", "second"}));
}

TEST(Idempotence, AFloodOfProducersEvictsTheIdleOnesAndSaysSo) {
  Scenario s{{.node = {{"producer.state.max.bytes", "4096"}}}};
  const Values flood = numbered(200);
  std::int32_t steady_sequence = 0;
  for (std::int64_t producer = 100; const std::string& value : flood) {
    s.write({value}, batch_number(0, producer++));
    s.write({"steady"}, batch_number(steady_sequence++));
  }
  EXPECT_TRUE(s.reached(Mark::producer_evicted));
  EXPECT_TRUE(s.logged("producer.state.max.bytes is used up"));

  s.write({"steady"}, batch_number(steady_sequence - 2));
  EXPECT_EQ(s.read().size(), 400) << "a busy producer is remembered";
  s.write({"resumed"}, batch_number(5, 100));
  EXPECT_EQ(s.read().size(), 401) << "a forgotten one may go on at any sequence";
}

}  // namespace
}  // namespace paceline::sim
