#include "replication/producer_table.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

struct Producers : testing::Test {
  struct Sent {
    std::int32_t sequence = 0;
    std::int32_t records = 1;
    std::int16_t epoch = 0;
    std::int64_t producer = 7;
  };

  BatchHeader header_of(Sent sent) const {
    return {.base_offset = end,
            .last_offset_delta = sent.records - 1,
            .producer = ProducerId{sent.producer},
            .producer_epoch = ProducerEpoch{sent.epoch},
            .base_sequence = sent.sequence};
  }
  void write(Sent sent, Timestamp now = {}) {
    table.note_batch(log.emplace_back(header_of(sent)), now);
    end = log.back().end_offset();
  }
  std::string verdict(Sent sent) const {
    const auto checked = table.check(header_of(sent), log.empty());
    if (!checked) return name_of(checked.error().code);
    return *checked ? fmt::format("retry of {}", (*checked)->base_offset) : "new";
  }

  const std::string out_of_order = "OUT_OF_ORDER_SEQUENCE_NUMBER";
  ProducerTable table;
  std::vector<BatchHeader> log;
  Offset end{};
};

TEST_F(Producers, EvictionTakesThoseThatHaveBeenIdleLongest) {
  for (std::int64_t id = 1; id <= 5; ++id) write({.producer = id});
  write({.sequence = 1, .producer = 1});
  EXPECT_EQ(table.evict_down_to(2), 3U);
  EXPECT_EQ(verdict({.producer = 1}), "retry of 0");
  EXPECT_EQ(verdict({.producer = 5}), "retry of 4");
  EXPECT_EQ(verdict({.producer = 4}), "new");
}

TEST_F(Producers, ARepairedBatchTakesItsPlaceAmongTheOthers) {
  for (int sequence = 0; sequence < 4; ++sequence) write({sequence});
  for (const BatchHeader& missing : log) {
    ProducerTable damaged;
    for (const BatchHeader& batch : log) {
      if (&batch != &missing) damaged.note_batch(batch, {});
    }
    for (int times = 0; times < 2; ++times) damaged.note_repaired_batch(missing, {});
    EXPECT_EQ(damaged.entries(), table.entries());
  }
}

TEST_F(Producers, RetriesOfTheLastFiveBatchesAreRecognised) {
  for (int sequence = 0; sequence < 12; sequence += 2) write({sequence, 2});
  EXPECT_EQ(verdict({10, 2}), "retry of 10");
  EXPECT_EQ(verdict({2, 2}), "retry of 2");
  EXPECT_EQ(verdict({0, 2}), out_of_order);
}

TEST_F(Producers, AGapOrAnOverlapIsRefused) {
  write({0, 3});
  EXPECT_EQ(verdict({3}), "new");
  EXPECT_EQ(verdict({4}), out_of_order);
  EXPECT_EQ(verdict({0, 4}), out_of_order);
}

TEST_F(Producers, SequencesWrapToZero) {
  write({INT32_MAX});
  EXPECT_EQ(verdict({0}), "new");
  write({.sequence = INT32_MAX - 1, .records = 5, .producer = 8});
  EXPECT_EQ(verdict({.sequence = 3, .producer = 8}), "new");
}

TEST_F(Producers, ANewEpochStartsAtZeroAndFencesTheOldOne) {
  write({0});
  EXPECT_EQ(verdict({.sequence = 1, .epoch = 1}), out_of_order);
  EXPECT_EQ(verdict({.sequence = 0, .epoch = 1}), "new");
  write({.epoch = 1});
  EXPECT_EQ(verdict({0}), "INVALID_PRODUCER_EPOCH");
}

TEST_F(Producers, ASecondBatchCannotOvertakeTheFirstIntoANewPartition) {
  EXPECT_EQ(verdict({1}), out_of_order);
  EXPECT_EQ(verdict({0}), "new");
}

TEST_F(Producers, AnIdleProducerIsForgottenAndMayResumeAnywhere) {
  write({0}, Timestamp{100});
  table.expire(Timestamp{150}, 50);
  EXPECT_EQ(verdict({9}), out_of_order);
  table.expire(Timestamp{151}, 50);
  EXPECT_EQ(verdict({9}), "new");
}

TEST_F(Producers, WhatCannotBeUndoneAsksForARebuild) {
  for (const int sequence : {0, 1, 2}) write({sequence});
  EXPECT_FALSE(ProducerTable(table.entries()).rewind(2_at));
  table.settle(2_at);
  EXPECT_FALSE(table.rewind(1_at));
  EXPECT_TRUE(table.rewind(2_at));
  EXPECT_EQ(verdict({2}), "new");
}

TEST_F(Producers, RewindingEqualsRebuildingFromTheShorterLog) {
  Random random{1};
  for (int step = 0; step < 2000; ++step) {
    write({.sequence = step,
           .records = random.between(1, 3),
           .epoch = static_cast<std::int16_t>(step / 40),
           .producer = random.between(-1, 2)});
    if (!random.one_in(25)) continue;
    const std::size_t kept = log.size() - 1 - random.below(std::min<std::size_t>(log.size(), 40));
    end = log[kept].base_offset;
    log.resize(kept);
    ASSERT_TRUE(table.rewind(end));
    ProducerTable rebuilt;
    for (const BatchHeader& batch : log) rebuilt.note_batch(batch, {});
    ASSERT_EQ(table.entries(), rebuilt.entries()) << "step " << step;
  }
}

}  // namespace
}  // namespace paceline
