#include <gtest/gtest.h>

#include "protocol/records.h"
#include "sim/check/metadata_history.h"
#include "sim/check/topic_history.h"

namespace paceline::sim {
namespace {

template <typename T>
testing::AssertionResult fails_with(const Result<T>& result, std::string_view words) {
  if (result) return testing::AssertionFailure() << "the check passed";
  if (result.error().message.contains(words)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.error().message;
}

// One partition on three replicas with min ISR 2, and one idempotent writer.
struct Checker : testing::Test {
  WriteId send(RequiredAcks acks = RequiredAcks::all) {
    return history.add_write(
        {.acks = acks, .idempotent = acks == RequiredAcks::all, .sent_at = now});
  }
  WriteId acknowledged_at(std::int64_t offset, RequiredAcks acks = RequiredAcks::all) {
    const WriteId id = send(acks);
    EXPECT_TRUE(history.on_delivery(id, Fate::acknowledged, Offset{offset}));
    return id;
  }
  Result<> consume(std::int64_t offset, WriteId id) {
    return history.on_consumed(0, Offset{offset}, value_of(id, 0));
  }
  Result<> ends_with(const std::vector<WriteId>& ids, Offset start = {}) {
    LogContents log{start};
    for (const WriteId id : ids) log.values.push_back(value_of(id, 0));
    return history.check_final_log(0, log);
  }
  void cut_power(std::int32_t node) {
    history.excuses().last_power_cut[NodeId{node}] = now;
    now += 1s;
  }

  Instant now{1h};
  TopicHistory history{"orders", {.min_isr = 2, .replicas = {{NodeId{1}, NodeId{2}, NodeId{3}}}}};
};

TEST_F(Checker, AcceptsAFaithfulLog) {
  const WriteId first = acknowledged_at(0);
  const WriteId unanswered = send();
  EXPECT_TRUE(consume(0, first));
  EXPECT_TRUE(ends_with({first}));
  EXPECT_TRUE(ends_with({first, unanswered}));
}

TEST_F(Checker, CatchesALostOrReplacedWrite) {
  acknowledged_at(0);
  EXPECT_TRUE(fails_with(ends_with({}), "lost"));
  EXPECT_TRUE(fails_with(ends_with({send()}), "lost"));
}

TEST_F(Checker, AWriteWithAcksOneMayBeLostUntilAConsumerHasSeenIt) {
  const WriteId id = acknowledged_at(0, RequiredAcks::leader);
  EXPECT_TRUE(ends_with({}));
  EXPECT_TRUE(consume(0, id));
  EXPECT_TRUE(fails_with(ends_with({}), "lost"));
}

TEST_F(Checker, CatchesAnOffsetThatChanges) {
  EXPECT_TRUE(consume(0, send()));
  EXPECT_TRUE(fails_with(consume(0, send()), "changed"));
}

TEST_F(Checker, CatchesAnAlteredValue) {
  const WriteId id = send();
  EXPECT_TRUE(fails_with(history.on_consumed(0, Offset{0}, value_of(id, 0) + "!"), "nobody wrote"));
}

TEST_F(Checker, CatchesADuplicate) {
  const WriteId id = acknowledged_at(0);
  EXPECT_TRUE(fails_with(ends_with({id, id}), "duplicated"));
  EXPECT_TRUE(fails_with(consume(1, id), "duplicated"));
}

TEST_F(Checker, CatchesReordering) {
  const WriteId first = send();
  const WriteId second = send();
  EXPECT_TRUE(fails_with(ends_with({second, first}), "reordered"));
  EXPECT_TRUE(history.on_delivery(first, Fate::acknowledged, Offset{1}));
  EXPECT_TRUE(fails_with(history.on_delivery(second, Fate::acknowledged, Offset{0}), "reordered"));
}

TEST_F(Checker, CatchesARefusedWriteThatWasStored) {
  const WriteId id = send();
  EXPECT_TRUE(consume(0, id));
  EXPECT_TRUE(fails_with(history.on_delivery(id, Fate::not_written, {}), "refused for good"));
  EXPECT_TRUE(fails_with(ends_with({id}), "refused for good"));
}

TEST_F(Checker, PowerCutsExcuseALossOnlyOnMinIsrManyReplicas) {
  acknowledged_at(0);
  cut_power(1);
  cut_power(1);
  cut_power(4);
  EXPECT_TRUE(fails_with(ends_with({}), "lost"));
  cut_power(2);
  EXPECT_TRUE(ends_with({}));
  history.excuses().flushes_every_write = true;
  EXPECT_TRUE(fails_with(ends_with({}), "lost"));
}

TEST_F(Checker, PowerCutsDoNotExcuseALaterWrite) {
  cut_power(1);
  cut_power(2);
  acknowledged_at(0);
  EXPECT_TRUE(fails_with(ends_with({}), "lost"));
}

TEST_F(Checker, RetentionExcusesOnlyTheFrontOfTheLog) {
  acknowledged_at(0);
  const WriteId kept = acknowledged_at(1);
  EXPECT_TRUE(fails_with(ends_with({kept}, Offset{1}), "nothing may expire"));
  history.excuses().retention = true;
  EXPECT_TRUE(ends_with({kept}, Offset{1}));
  EXPECT_TRUE(fails_with(ends_with({}, Offset{1}), "lost"));
}

std::string batch_at(std::int64_t offset, std::int32_t epoch) {
  BatchBuilder builder;
  builder.add({.timestamp = Timestamp{1}, .value = as_bytes("value")});
  Batch batch = std::move(builder).finish();
  batch.place(Offset{offset}, LeaderEpoch{epoch});
  return std::string{as_text(batch.bytes.view())};
}

Result<StoredLog> stored(std::int64_t base_offset, const std::string& segment) {
  SimDisk disk;
  disk.write_file(fmt::format("/orders-0/{:020}.log", base_offset), segment);
  return StoredLog::read(NodeId{1}, disk, "/orders-0");
}

TEST(ReplicaCheck, ComparesTheOffsetsThatAllRetain) {
  const StoredLog whole = stored(0, batch_at(0, 1) + batch_at(1, 1)).value();
  EXPECT_EQ(common_contents({whole, stored(1, batch_at(1, 1)).value()}).value().start, Offset{1});
  EXPECT_TRUE(fails_with(common_contents({whole, stored(1, batch_at(1, 2)).value()}), "differ"));
  EXPECT_TRUE(fails_with(common_contents({whole, stored(0, batch_at(0, 1)).value()}), "ends at"));
}

TEST(ReplicaCheck, CatchesADamagedSegment) {
  std::string flipped = batch_at(0, 1);
  flipped.back() ^= 1;
  EXPECT_TRUE(fails_with(stored(0, flipped), "checksum"));
  EXPECT_TRUE(fails_with(stored(0, batch_at(0, 1) + "tail"), "stray bytes"));
  EXPECT_TRUE(fails_with(stored(0, batch_at(0, 1) + batch_at(2, 1)), "was due"));
  EXPECT_TRUE(fails_with(stored(0, batch_at(0, 2) + batch_at(1, 1)), "epoch falls"));
}

TEST(MetadataCheck, CatchesTwoImagesAtOneIndex) {
  MetadataHistory history;
  EXPECT_TRUE(history.on_seen(NodeId{1}, MetadataIndex{7}, as_bytes("one")));
  EXPECT_TRUE(history.on_seen(NodeId{2}, MetadataIndex{7}, as_bytes("one")));
  EXPECT_TRUE(
      fails_with(history.on_seen(NodeId{3}, MetadataIndex{7}, as_bytes("two")), "different"));
}

}  // namespace
}  // namespace paceline::sim
