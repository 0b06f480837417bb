// Microbenchmarks of what a broker does for every request, batch or record, without system calls.

#include <benchmark/benchmark.h>

#include "protocol/batch_validation.h"
#include "protocol/produce.h"
#include "protocol/reader.h"
#include "protocol/records.h"
#include "protocol/writer.h"
#include "replication/partition_leader.h"
#include "replication/producer_table.h"

namespace paceline {
namespace {

constexpr Timestamp noon{1'700'000'000'000};
constexpr Encoding newest_produce{ProduceRequest::api.max_version, true};

Batch batch_of_kibibytes(std::int64_t count, Codec codec = Codec::none) {
  BatchBuilder builder{{.attributes = raw(codec)}};
  for (std::int64_t n = 0; n < count; ++n) {
    std::string value;
    while (value.size() < kib) value += fmt::format("{} ", (n + 1) * std::ssize(value) * 7919);
    builder.add({.timestamp = noon, .value = as_bytes(value).first(kib)});
  }
  return std::move(builder).finish();
}

void validate_a_batch(benchmark::State& state, Codec codec) {
  const Batch batch = batch_of_kibibytes(state.range(0), codec);
  const BatchRules rules{.max_size = 2 * mib, .segment_size = 1024 * mib};
  while (state.KeepRunning()) benchmark::DoNotOptimize(validate_batch(batch, rules, noon).value());
  state.SetBytesProcessed(state.iterations() * state.range(0) * 1024);
}
BENCHMARK_CAPTURE(validate_a_batch, plain, Codec::none)->Arg(1)->Arg(16)->Arg(1000);
BENCHMARK_CAPTURE(validate_a_batch, lz4, Codec::lz4)->Arg(16)->Arg(1000);
BENCHMARK_CAPTURE(validate_a_batch, zstd, Codec::zstd)->Arg(16)->Arg(1000);

void decode_produce_for_partitions(benchmark::State& state) {
  ProduceRequest request{.topics = {{.id = Uuid{1, 1}}}};
  for (std::int32_t index = 0; index < state.range(0); ++index)
    request.topics[0].partitions.push_back({index, Payload{batch_of_kibibytes(1).bytes}});
  const Bytes frame = encode(request, newest_produce);
  while (state.KeepRunning())
    benchmark::DoNotOptimize(decode<ProduceRequest>(frame, newest_produce).value());
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(decode_produce_for_partitions)->Arg(1)->Arg(1000);

void check_a_sequence_among_producers(benchmark::State& state) {
  ProducerTable table;
  BatchHeader header = batch_of_kibibytes(1).header;
  header.producer_epoch = ProducerEpoch{0};
  for (std::int64_t n = 0; state.KeepRunning(); ++n) {
    header.base_offset = Offset{n};
    header.producer = ProducerId{n % state.range(0)};
    header.base_sequence = static_cast<std::int32_t>(n / state.range(0));
    benchmark::DoNotOptimize(table.check(header, false).value());
    table.note_batch(header, noon);
  }
}
BENCHMARK(check_a_sequence_among_producers)->Arg(1)->Arg(10'000);

void commit_an_append(benchmark::State& state) {
  const std::vector replicas{NodeId{1}, NodeId{2}, NodeId{3}};
  PartitionRecord record{.replicas = replicas, .isr = replicas};
  record.leader = replicas[0];
  record.min_isr = 2;
  const Instant now;
  PartitionLeader leader({replicas[0], record, {}, Offset{}, 30s, now});
  for (const NodeId id : {replicas[1], replicas[2]}) leader.on_follower_attached(id, {}, {}, now);
  for (std::int64_t end = 1; state.KeepRunning(); ++end) {
    leader.on_own_log({Offset{end}}, now);
    for (const NodeId id : {replicas[1], replicas[2]}) {
      leader.on_follower_progress(id, {Offset{end}}, now);
      benchmark::DoNotOptimize(leader.decide(now));
    }
  }
  INVARIANT(raw(leader.high_watermark()) == state.iterations(), "not everything was committed");
}
BENCHMARK(commit_an_append);

}  // namespace
}  // namespace paceline
