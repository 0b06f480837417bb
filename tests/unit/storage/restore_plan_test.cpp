#include "restore/restore_plan.h"

#include "restore/generation.h"
#include "restore/log_choice.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

constexpr Uuid first_orders{0, 1};
constexpr Uuid second_orders{0, 2};

// One digit for each record: the epoch that wrote it.
SurveyedLog surveyed(std::string_view records, std::int64_t high_watermark = 0,
                     PartitionId id = {first_orders, 0}) {
  SurveyedLog log{.topic = "orders", .partition = id, .high_watermark = Offset{high_watermark}};
  for (const char digit : records) {
    const LeaderEpoch epoch{digit - '0'};
    if (log.epochs.empty() || log.epochs.back().epoch != epoch)
      log.epochs.push_back({epoch, log.end});
    log.end = log.end + 1;
  }
  return log;
}

LogChoice choice_among(const std::vector<SurveyedLog>& logs, std::size_t unseen = 0) {
  LogCopies copies;
  NodeId id{};
  for (const SurveyedLog& log : logs) copies[id = successor(id)] = &log;
  return choose_log(copies, unseen, 2);
}

TEST(LogChoice, TheLongestOfOneHistoryCostsNothing) {
  const LogChoice choice = choice_among({surveyed("11"), surveyed("1133"), surveyed("1133")});
  EXPECT_EQ(choice.whole, (Nodes{b2, b3}));
  EXPECT_TRUE(choice.sacrifices.empty());
}

TEST(LogChoice, ADeposedLeadersTailCostsNothingOnceOthersWereCommittedInItsPlace) {
  const LogChoice choice = choice_among({surveyed("11111", 2), surveyed("112", 3)});
  EXPECT_EQ(choice.whole, Nodes{b2});
  EXPECT_TRUE(choice.sacrifices.empty());
}

TEST(LogChoice, WhatIsKnownToBeCommittedBeatsANewerEpoch) {
  const LogChoice choice = choice_among({surveyed("1111", 4), surveyed("112", 2)}, 1);
  EXPECT_EQ(choice.whole, Nodes{b1});
  EXPECT_TRUE(choice.sacrifices.empty());
}

TEST(LogChoice, WhatMinIsrReplicasHoldBeatsANewerEpochAndTheDoubtIsReported) {
  const LogChoice choice = choice_among({surveyed("1111"), surveyed("112"), surveyed("1111")});
  EXPECT_EQ(choice.whole, (Nodes{b1, b3}));
  ASSERT_EQ(choice.sacrifices.size(), 1);
  const auto [broker, from, end, was_committed] = choice.sacrifices.front();
  EXPECT_EQ(std::tuple(broker, from, end, was_committed), std::tuple(b2, 2_at, 3_at, false));
}

TEST(LogChoice, ALogThatRetentionHasEmptiedStillContinuesAShorterOne) {
  SurveyedLog expired = surveyed("111111");
  expired.start = expired.end;
  const LogChoice choice = choice_among({surveyed("11", 2), expired});
  EXPECT_EQ(choice.whole, Nodes{b2});
  EXPECT_TRUE(choice.sacrifices.empty());
}

TEST(LogChoice, CommittedRecordsThatNobodyHoldsAreReported) {
  const LogChoice choice = choice_among({surveyed("1", 4), surveyed("11", 2)});
  EXPECT_EQ(choice.whole, Nodes{b2});
  ASSERT_EQ(choice.sacrifices.size(), 1);
  EXPECT_TRUE(choice.sacrifices.front().was_committed);
  EXPECT_EQ(choice.sacrifices.front().from, 2_at);
}

// The backup has "orders" with one partition on brokers 1 and 2, and knows broker 3 too.
struct Restoring : testing::Test {
  Restoring() {
    MetadataDelta whole{.cluster = ClusterRecord{.id = "cluster"},
                        .topics = {{first_orders, "orders", 1, {{"min.insync.replicas", "2"}}}},
                        .partitions = {{.id = {first_orders, 0}, .replicas = {b1, b2}}}};
    for (const NodeId id : {b1, b2, b3}) {
      whole.brokers.push_back({.description = {.id = id, .shard_count = 1}});
      evidence.surveys.push_back({.broker = id, .cluster_id = "cluster"});
    }
    evidence.backups.emplace_back().image.apply(whole, MetadataIndex{9});
  }

  BrokerSurvey& survey(NodeId id) { return evidence.surveys.at(raw(id) - 1); }
  RestorePlan plan() const { return must(plan_restore(evidence, {})); }
  PartitionRecord partition(std::int32_t index = 0) const {
    const Image image = plan().image;
    return image.partition(*image.find_topic("orders"), index);
  }

  RestoreEvidence evidence;
};

TEST_F(Restoring, ReplicasFollowTheLogsThatWereMovedOrAdded) {
  survey(b2).logs = {surveyed("1")};
  survey(b3).logs = {surveyed("1"), surveyed("0", 0, {first_orders, 1})};
  EXPECT_EQ(partition(0).replicas, (Nodes{b2, b3}));
  EXPECT_EQ(partition(1).replicas, (Nodes{b2, b3}));
  EXPECT_EQ(partition(1).elr, Nodes{b3});
  EXPECT_THAT(plan().risks, testing::IsEmpty());
}

TEST_F(Restoring, ATopicThatWasCreatedAgainTakesItsName) {
  survey(b1).logs = survey(b2).logs = {surveyed("0", 0, {second_orders, 0})};
  EXPECT_EQ(partition().id.topic, second_orders);
  EXPECT_THAT(plan().risks, testing::IsEmpty());

  survey(b3).logs = {surveyed("000")};
  EXPECT_EQ(partition().id.topic, second_orders);
  EXPECT_THAT(plan().risks, testing::ElementsAre(HasSubstr("Two topics are named orders")));

  evidence.left_out = {second_orders};
  EXPECT_EQ(partition().id.topic, first_orders);
}

TEST_F(Restoring, ATopicThatNobodyHoldsIsARiskUntilItIsLeftOut) {
  EXPECT_THAT(plan().risks, testing::ElementsAre(HasSubstr("No surveyed broker holds orders")));
  evidence.left_out = {first_orders};
  EXPECT_THAT(plan().risks, testing::IsEmpty());
  EXPECT_EQ(plan().image.partition_count(), 0);
}

TEST_F(Restoring, APartitionWhoseOnlyCopiesAreUnseenWaitsForThem) {
  evidence.surveys.erase(evidence.surveys.begin());
  EXPECT_EQ(partition().elr, Nodes{});
  EXPECT_EQ(partition().last_known, Nodes{b1});
}

TEST_F(Restoring, TheSameBackupNeverBeginsAGenerationThatABrokerHasSeen) {
  survey(b3).generation = 4;
  EXPECT_EQ(generation_of(plan().image), Generation{5});
}

TEST_F(Restoring, AnOldSurveyIsARisk) {
  EXPECT_THAT(must(plan_restore(evidence, Timestamp{3 * 3'600'000})).risks,
              testing::Contains(HasSubstr("The survey of broker 1 is 3 hours old")));
}

TEST_F(Restoring, EvidenceThatDoesNotFitTogetherIsRefused) {
  const auto complaint = [&] { return complaint_of(plan_restore(evidence, {})); };
  survey(b3).taken_at = Timestamp{-5};
  EXPECT_THAT(complaint(), HasSubstr("broker 3 has run since its survey"));
  survey(b2).broker = b1;
  EXPECT_THAT(complaint(), HasSubstr("two surveys of broker 1"));
  survey(b1).cluster_id = "other";
  EXPECT_THAT(complaint(), HasSubstr("different clusters"));
}

}  // namespace
}  // namespace paceline
