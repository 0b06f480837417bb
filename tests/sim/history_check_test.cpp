#include "sim/check/history_check.h"

#include <gmock/gmock.h>

namespace paceline::sim {
namespace {

// Broker 2 dies and leaves the ISR. Each test spoils the record of that.
struct RecordedDeath : testing::Test {
  static constexpr NodeId leader{1};
  static constexpr NodeId follower{2};
  static constexpr PartitionId id{Uuid{1, 1}, 0};

  RecordedDeath() {
    PartitionRecord record{id, {leader, follower}, {leader, follower}, {}, {}, leader};
    before.apply({.topics = {{id.topic, "orders", 1}}, .partitions = {record}}, MetadataIndex{1});
    record.isr = {leader};
    record.epoch = successor(record.epoch);
    record.cause = event.cause;
    delta.partitions = {record};
  }

  std::string verdict_on(std::vector<HistoryEvent> events) {
    delta.events = std::move(events);
    Image after = before;
    after.apply(delta, MetadataIndex{2});
    const Result<> verdict = check_history_between(before, after, facts);
    return verdict ? "" : verdict.error().message;
  }

  Image before;
  MetadataDelta delta;
  HistoryFacts facts;
  HistoryEvent event{.serial = 1,
                     .partition = id,
                     .cause = ChangeCause::broker_died,
                     .old_leader = leader,
                     .leader = leader,
                     .old_isr = {leader, follower},
                     .isr = {leader}};
};

TEST_F(RecordedDeath, IsAccepted) { EXPECT_EQ(verdict_on({event}), ""); }

TEST_F(RecordedDeath, MustNotBeLeftOut) {
  EXPECT_THAT(verdict_on({}), testing::HasSubstr("change is missing"));
}

TEST_F(RecordedDeath, MustNotSkipASerial) {
  event.serial = 2;
  EXPECT_THAT(verdict_on({event}), testing::HasSubstr("totals"));
}

TEST_F(RecordedDeath, MustBeOfAProcessThatEnded) {
  facts.has_run_throughout = [](NodeId /*broker*/) { return true; };
  EXPECT_THAT(verdict_on({event}), testing::HasSubstr("is not what happened"));
}

TEST_F(RecordedDeath, CannotBeCalledLagWithoutEvidence) {
  event.cause = delta.partitions[0].cause = ChangeCause::follower_lagged;
  EXPECT_THAT(verdict_on({event}), testing::HasSubstr("is not what happened"));
}

}  // namespace
}  // namespace paceline::sim
