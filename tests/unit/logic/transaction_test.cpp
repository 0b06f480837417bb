#include "coordinator/transaction.h"
#include "coordinator/transaction_table.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

constexpr Timestamp some_time{1000};
constexpr PartitionId enlisted{Uuid{1, 1}, 0};
constexpr ProducerId fresh_producer{8};

ProducerIdentity seven_at(int epoch) { return {ProducerId{7}, static_cast<ProducerEpoch>(epoch)}; }

Transaction ongoing_at(int epoch) {
  Transaction transaction({.producer = ProducerId{7}, .epoch = static_cast<ProducerEpoch>(epoch)});
  must(transaction.add(seven_at(epoch), {enlisted}, some_time));
  return transaction;
}

// As a new coordinator would find it.
Transaction reloaded(const Transaction& transaction) {
  Image image;
  image.apply({.topics = {{enlisted.topic, "orders", 1}}}, {});
  return Transaction(must(decode<TransactionValue>(encode(transaction.stored(image)))));
}

TEST(TransactionTable, WhenFullItEvictsTheIdlestIdsButNoneThatWasUsedWithinTheHour) {
  const Image image;
  TransactionWorld world(image, image.cluster_layers());
  TransactionTable table(world);
  table.resume({});
  const auto claim_at = [&](std::int64_t minutes, const std::string& id) {
    world.now += 1min;
    world.wall_time = Timestamp{minutes * 60'000};
    table.claim(id, {.timeout_ms = 1000, .fresh_id = fresh_producer}, [](const auto&) {});
    std::string ids;
    table.for_each([&](const std::string& held, const Transaction&) { ids += held; });
    return ids;
  };
  claim_at(0, "a");
  claim_at(30, "b");
  world.most_bytes = world.bytes_used;

  EXPECT_EQ(claim_at(59, "c"), "ab");
  EXPECT_EQ(claim_at(100, "c"), "bc");
}

TEST(Transaction, TheLastEpochGoesToTheMarkersAndTheProducerGetsANewId) {
  Transaction transaction = ongoing_at(INT16_MAX - 1);
  Transaction::End commit{seven_at(INT16_MAX - 1), Ending::commit, true};
  EXPECT_EQ(code_of(transaction.end(commit, some_time)), ErrorCode::coordinator_load_in_progress);
  commit.fresh_id = fresh_producer;
  const ProducerIdentity next{fresh_producer, ProducerEpoch{0}};
  EXPECT_EQ(must(transaction.end(commit, some_time)), next);
  transaction = reloaded(transaction);
  EXPECT_EQ(transaction.holder(), seven_at(INT16_MAX));
  EXPECT_EQ(transaction.partitions(), std::set{enlisted});
  transaction.complete(some_time);
  commit.fresh_id = ProducerId{9};
  EXPECT_EQ(must(reloaded(transaction).end(commit, some_time)), next);
}

TEST(Transaction, ATimeoutInTheLastEpochLetsItsProducerGoOnUnderANewId) {
  Transaction transaction = ongoing_at(INT16_MAX - 1);
  transaction.time_out(some_time);
  transaction.complete(some_time);
  EXPECT_EQ(code_of(transaction.add(seven_at(INT16_MAX), {enlisted}, some_time)),
            ErrorCode::producer_fenced);
  for (const ProducerId offered : {fresh_producer, ProducerId{9}}) {
    must(transaction.claim({seven_at(INT16_MAX - 1), 1000, offered}, some_time));
    EXPECT_EQ(transaction.holder().id, fresh_producer);
  }
}

TEST(Transaction, AfterATimeoutItsProducerMayAbortButNotCommit) {
  Transaction transaction = ongoing_at(3);
  transaction.time_out(some_time);
  transaction.complete(some_time);
  transaction = reloaded(transaction);
  EXPECT_EQ(code_of(transaction.end({seven_at(3), Ending::commit, true}, some_time)),
            ErrorCode::producer_fenced);
  EXPECT_EQ(must(transaction.end({seven_at(3), Ending::abort, true}, some_time)), seven_at(4));
}

TEST(Transaction, AReplacedProducerCanNeitherResumeNorDisturbItsSuccessor) {
  Transaction transaction = ongoing_at(3);
  must(transaction.claim({.timeout_ms = 1000}, some_time));
  ASSERT_EQ(transaction.state(), TransactionState::aborting);
  transaction.complete(some_time);
  EXPECT_EQ(code_of(transaction.claim({seven_at(3), 1000}, some_time)), ErrorCode::producer_fenced);
  must(transaction.claim({.timeout_ms = 1000}, some_time));
  must(transaction.add(transaction.holder(), {enlisted}, some_time));
  EXPECT_EQ(code_of(transaction.claim({seven_at(3), 1000}, some_time)), ErrorCode::producer_fenced);
  EXPECT_EQ(transaction.state(), TransactionState::ongoing);
}

TEST(Transaction, ARepeatedEndMustAskForTheSameOutcome) {
  for (const bool raises_epoch : {false, true}) {
    Transaction transaction = ongoing_at(3);
    const ProducerIdentity next =
        must(transaction.end({seven_at(3), Ending::commit, raises_epoch}, some_time));
    transaction.complete(some_time);
    EXPECT_EQ(next, seven_at(raises_epoch ? 4 : 3));
    EXPECT_EQ(must(transaction.end({seven_at(3), Ending::commit, raises_epoch}, some_time)), next);
    EXPECT_EQ(code_of(transaction.end({seven_at(3), Ending::abort, raises_epoch}, some_time)),
              ErrorCode::invalid_txn_state);
  }
}

}  // namespace

}  // namespace paceline
