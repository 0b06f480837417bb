#include <gtest/gtest.h>

#include "protocol/records.h"
#include "quorum/quorum_log.h"
#include "sim/check/metadata_history.h"
#include "sim/check/stored_voter.h"
#include "sim/check/topic_history.h"
#include "storage/sealed_file.h"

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
  Result<> consume(std::int64_t offset, WriteId id, std::int32_t epoch = 0) {
    return history.on_consumed(0, Offset{offset}, LeaderEpoch{epoch}, value_of(id, 0));
  }
  Result<> ends_with(const std::vector<WriteId>& ids, Offset start = {}) {
    LogContents log{start};
    for (const WriteId id : ids) log.values.push_back(value_of(id, 0));
    log.epochs.resize(ids.size());
    return history.check_final_log(0, log);
  }
  void cut_power(std::int32_t node) {
    history.excuses().last_cache_loss[NodeId{node}] = now;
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
  EXPECT_TRUE(
      fails_with(history.on_consumed(0, Offset{0}, {}, value_of(id, 0) + "!"), "nobody wrote"));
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

TEST_F(Checker, OnlyWipesExcuseTheLossOfAFlushedWrite) {
  history.excuses().flushes_every_write = true;
  acknowledged_at(0);
  history.excuses().last_wipe[NodeId{1}] = now;
  cut_power(2);
  EXPECT_TRUE(fails_with(ends_with({}), "lost"));
  EXPECT_EQ(history.last_promised(0), Offset{0});
  history.excuses().last_wipe[NodeId{2}] = now;
  EXPECT_TRUE(ends_with({}));
  EXPECT_EQ(history.last_promised(0), std::nullopt);
}

TEST_F(Checker, ForgottenProducersExcuseADuplicateButNoLoss) {
  history.excuses().forgets_producers = true;
  const WriteId id = acknowledged_at(0);
  EXPECT_TRUE(ends_with({id, id}));
  EXPECT_TRUE(fails_with(ends_with({}), "lost"));
}

TEST_F(Checker, CatchesABatchThatWasServedWithADamagedEpoch) {
  const WriteId id = acknowledged_at(0);
  EXPECT_TRUE(consume(0, id, 64));
  EXPECT_TRUE(fails_with(consume(0, id, 0), "leader epoch"));
  EXPECT_TRUE(fails_with(ends_with({id}), "leader epoch"));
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

Result<StoredLog> stored(std::int64_t base_offset, const std::string& segment, Offset from = {}) {
  SimDisk disk;
  disk.write_file(fmt::format("/orders-0/{:020}.log", base_offset), segment);
  return StoredLog::read(NodeId{1}, *disk.inspect("/orders-0"), from);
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

TEST(ReplicaCheck, ToleratesDamageOnlyBelowTheOffsetThatItIsGiven) {
  const std::string segment = std::string(100, '\0') + batch_at(1, 1) + batch_at(2, 1);
  EXPECT_EQ(stored(0, segment, Offset{1}).value().batches.size(), 2);
  EXPECT_TRUE(fails_with(stored(0, segment), "stray bytes"));
  EXPECT_TRUE(fails_with(stored(0, segment + "tail", Offset{1}), "stray bytes"));
}

// One replica with a single segment, whose name is on the platter.
struct ReplicaOnDisk : testing::Test {
  ReplicaOnDisk() { disk.write_file(path, batch_at(5, 1)); }

  void append(const std::string& batch) {
    const ByteView bytes = as_bytes(batch);
    const auto file = disk.open(path, OpenMode::existing).value();
    ASSERT_TRUE(file->write(file->size().value(), {&bytes, 1}));
  }
  Result<> sync() { return disk.open(path, OpenMode::existing).value()->sync(); }
  auto find(Layer layer, std::int64_t offset) {
    return probe.find(*disk.inspect("/orders-0"), layer, Offset{offset});
  }

  SimDisk disk;
  std::string path = "/orders-0/00000000000000000005.log";
  ReplicaProbe probe;
};

TEST_F(ReplicaOnDisk, TheProbeTellsWhatIsCachedFromWhatIsOnThePlatter) {
  append(batch_at(6, 1));
  EXPECT_EQ(find(Layer::cache, 6).value()->base_offset, Offset{6});
  EXPECT_TRUE(fails_with(find(Layer::platter, 6), "end before"));
  ASSERT_TRUE(sync());
  EXPECT_TRUE(find(Layer::platter, 6));
  EXPECT_TRUE(fails_with(find(Layer::cache, 7), "end before"));
  EXPECT_FALSE(find(Layer::cache, 4).value()) << "it has expired";
}

TEST_F(ReplicaOnDisk, TheProbeMissesASegmentWhoseNameWasNeverSynced) {
  path = "/orders-0/00000000000000000006.log";
  ASSERT_TRUE(disk.open(path, OpenMode::emptied));
  append(batch_at(6, 1));
  ASSERT_TRUE(sync());
  EXPECT_FALSE(find(Layer::platter, 6));
  ASSERT_TRUE(disk.sync_directory("/orders-0"));
  EXPECT_TRUE(find(Layer::platter, 6));
}

TEST_F(ReplicaOnDisk, ASyncThatWasRetriedFoolsNoCheck) {
  append(batch_at(6, 1));
  disk.fail_syncs(std::errc::io_error);
  EXPECT_FALSE(sync());
  disk.fail_syncs({});
  EXPECT_TRUE(sync());
  EXPECT_FALSE(find(Layer::platter, 6));
  EXPECT_TRUE(fails_with(StoredLog::read(NodeId{1}, *disk.inspect("/orders-0")), "failed sync"));
}

TEST(VoterCheck, TellsDamageFromATornLastRecord) {
  const auto record = [](bool may_vote) {
    const Bytes sealed = seal(encode(QuorumLogRecord{.voter = {.may_vote = may_vote}}).view());
    return std::string{as_text(sealed.view())};
  };
  const std::string torn = record(true).substr(0, 20);
  EXPECT_TRUE(StoredVoter::read(record(false) + record(true)).may_vote);
  EXPECT_TRUE(StoredVoter::read(record(true) + std::string{as_text(seal({}).view())}).may_vote);
  EXPECT_FALSE(StoredVoter::read(record(false) + torn).may_vote);
  EXPECT_FALSE(StoredVoter::read(record(true) + torn).is_damaged);
  EXPECT_TRUE(StoredVoter::read(record(true) + torn + record(true)).is_damaged);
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
