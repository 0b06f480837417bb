#include "admin/doctor.h"
#include "admin/open_transactions.h"
#include "admin/replica_comparison.h"
#include "admin/stop_check.h"
#include "admin/tolerance.h"
#include "tests/unit/logic/controller_fixture.h"

namespace paceline {
namespace {

// One partition on three brokers in three racks, with a min ISR of 2 and ten committed records.
struct Surveyed : testing::Test, ControlledCluster {
  using enum Comparison::Outcome;

  Surveyed() {
    for (const NodeId id : {b1, b2, b3}) {
      Register request = new_process(id);
      request.broker.rack = std::to_string(raw(id));
      request.broker.listeners = {{"PLAINTEXT", "host", 9092}};
      start(request);
    }
    const CreateTopicsRequest create{
        .topics = {{.name = "orders", .assignments = {{0, {b1, b2, b3}}}}}};
    commit([&](Draft& draft) { decide(draft, create); });
    status = {.image = image, .listener = "PLAINTEXT"};
    status.quorum = {.leader = NodeId{100}, .voters = {{.id = NodeId{100}}}};
    for (const NodeId id : {b1, b2, b3})
      status.answers[id].replicas = {{.partition = record().id, .end = 10_at}};
    log_of(b1).high_watermark = 10_at;
    later = status;
  }

  const Topic& topic() const { return *image.find_topic("orders"); }
  const PartitionRecord& record() const { return image.partition(topic(), 0); }
  ReplicaStatus& log_of(NodeId id) { return status.answers[id].replicas[0]; }

  Comparison compare() {
    const auto digest = [&](const Endpoint& /*broker*/, const DigestLogRequest& request) {
      const Offset end = std::min(request.limit, readable_end);
      return DigestLogResponse{.end = end, .bytes = end - request.from};
    };
    return must(compare_replicas(
        {digest, [&](PartitionId /*id*/) { return later; }, [](std::int64_t /*bytes*/) {}}, status,
        record()));
  }
  Result<StopVerdict> stop(NodeId id) const { return check_stop(status, {NodeId{100}}, {id}); }

  ClusterStatus status;
  ClusterStatus later;  // What a second survey finds.
  Offset readable_end{10};
};

TEST_F(Surveyed, AFollowerThatAnsweredEarlyIsComparedUpToTheLeadersWatermark) {
  log_of(b3).end = 4_at;
  const Comparison result = compare();
  EXPECT_EQ(result.outcome, same);
  EXPECT_EQ(result.bytes, 10);
}

TEST_F(Surveyed, AFollowerThatStaysShortIsDifferentUnlessItHasLeftTheIsr) {
  log_of(b3).end = 4_at;
  later = status;
  EXPECT_EQ(compare().outcome, different);
  EXPECT_THAT(compare().remarks.at(0),
              HasSubstr("broker 3 is in the ISR, but its log ends at offset 4"));
  EXPECT_EQ(compare().bytes, 10);

  const Image before = image;
  fence(b3);
  later.image = std::exchange(image, before);
  EXPECT_EQ(compare().outcome, incomplete);
}

TEST_F(Surveyed, ALogThatGivesOutEarlyIsNotCalledTheSame) {
  readable_end = 6_at;
  EXPECT_EQ(compare().outcome, incomplete);
  EXPECT_THAT(compare().remarks.at(0), HasSubstr("nothing from offset 6 on"));
}

TEST_F(Surveyed, WhatCompactionRewroteIsNamedAndSkipped) {
  log_of(b2).rewritten_end = 7_at;
  EXPECT_EQ(compare().outcome, same);
  EXPECT_THAT(compare().remarks.at(0), HasSubstr("offsets 0 to 6 are compacted"));
  log_of(b2).rewritten_end = 10_at;
  EXPECT_EQ(compare().outcome, skipped);
}

struct SurveyedWithTransaction : Surveyed {
  SurveyedWithTransaction() {
    log_of(b1).oldest_transactions = {{.producer = ProducerId{7}, .first = 4_at}};
    status.answers[b2].transactions = {{.id = "my till",
                                        .producer = ProducerId{7},
                                        .state = "Ongoing",
                                        .partitions = {record().id}}};
  }

  std::optional<Finding> finding_at(Timestamp now) {
    status.answers[b1].time = status.answers[b2].time = now;
    for (const Finding& finding : diagnose(status, "host:9092", nullptr, every_id).findings) {
      if (finding.check.ends_with("_transaction")) return finding;
    }
    return std::nullopt;
  }
};

TEST_F(SurveyedWithTransaction, TheDoctorNamesItOnceItHasBeenOpenForAMinute) {
  EXPECT_FALSE(finding_at(Timestamp{60'000}));
  const Finding finding = finding_at(Timestamp{60'001}).value();
  EXPECT_EQ(finding.check, "long_transaction");
  EXPECT_THAT(finding.problem, HasSubstr("partition 0 cannot pass offset 4"));
  EXPECT_THAT(finding.remedy, HasSubstr("--transactionalId='my till'"));

  status.answers[b2].transactions[0].id = "till\nreboot";
  EXPECT_THAT(finding_at(Timestamp{60'001}).value().remedy, testing::EndsWith("=ID"));
}

TEST_F(SurveyedWithTransaction, ItIsNotTakenForHungWhileItsCoordinatorIsSilent) {
  status.answers[b2].transactions.clear();
  EXPECT_THAT(finding_at(Timestamp{60'001}).value().remedy, HasSubstr("does not answer"));
  EXPECT_TRUE(disowned_transactions(status, 2s).empty());
}

TEST_F(Surveyed, AFollowerThatIsSecondsBehindDoesNotCountForAStop) {
  log_of(b1).followers = {{.id = b2}, {.id = b3, .lag_ms = 200}};
  EXPECT_TRUE(must(stop(b2)).is_safe());
  log_of(b1).followers[1].lag_ms = 5000;
  EXPECT_THAT(must(stop(b2)).partitions.at(0).reason, HasSubstr("broker 3 is 5"));
  EXPECT_TRUE(must(stop(b3)).is_safe());
}

TEST_F(Surveyed, AStalledBrokerDoesNotCountForAStop) {
  BrokerRecord broker = *image.find_broker(b3);
  broker.health = BrokerHealth::stalled;
  commit([&](Draft& draft) { draft.put(broker); });
  status.image = image;
  EXPECT_THAT(must(stop(b2)).partitions.at(0).reason, HasSubstr("broker 3 has stalled"));
}

TEST_F(Surveyed, NoStopIsJudgedByOutdatedMetadata) {
  status.is_outdated = true;
  EXPECT_THAT(complaint_of(stop(b2)), HasSubstr("could not be fetched"));
}

TEST_F(Surveyed, FailuresThatHaveHappenedLowerWhatIsSurvivedWithoutLoss) {
  const auto survived = [&] {
    const TopicTolerance tolerance = tolerance_of(image, topic());
    return std::pair{tolerance.brokers.without_loss, tolerance.racks.value().without_loss};
  };
  fence(b3);
  EXPECT_THAT(survived(), testing::Pair(1, 1));
  fence(b2);
  EXPECT_THAT(survived(), testing::Pair(0, 0));
  unfence(b3);
  EXPECT_THAT(survived(), testing::Pair(0, 0));
  unfence(b2);
  ASSERT_EQ(record().elr, Nodes{b2});
  EXPECT_THAT(survived(), testing::Pair(1, 1));
}

}  // namespace
}  // namespace paceline
