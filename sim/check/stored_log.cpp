#include "sim/check/stored_log.h"

#include "protocol/records.h"

namespace paceline::sim {
namespace {

Result<> add_batches(StoredLog& log, Bytes bytes) {
  while (!bytes.empty()) {
    const auto batch = Batch::first_in(bytes);
    if (!batch) return failure("{} stray bytes follow offset {}", bytes.size(), log.end());
    const BatchHeader& header = batch->header;
    if (!batch->checksum_matches()) return failure("a bad checksum at offset {}", log.end());
    if (header.base_offset != log.end()) {
      return failure("a batch at offset {} where {} was due", header.base_offset, log.end());
    }
    if (!log.batches.empty() && header.leader_epoch < log.batches.back().header.leader_epoch) {
      return failure("the leader epoch falls at offset {}", log.end());
    }
    log.batches.push_back(*batch);
    bytes = bytes.from(header.size);
  }
  return {};
}

// By its first bytes, since damage before it may hide where it begins.
std::optional<std::size_t> position_of(Offset offset, std::string_view segment) {
  std::array<std::uint8_t, sizeof offset> pattern{};
  store_big_endian(pattern.data(), raw(offset));
  for (std::size_t at = segment.find(as_text(pattern)); at != std::string_view::npos;
       at = segment.find(as_text(pattern), at + 1)) {
    if (sound_batch_at(segment, at)) return at;
  }
  return std::nullopt;
}

Result<> add_segment(StoredLog& log, const SegmentFile& segment, Offset from) {
  if (segment.base != log.end()) return failure("it follows a segment that ends at {}", log.end());
  if (segment.contents->hides_loss()) {
    return failure("the cache shows bytes that a failed sync never wrote");
  }
  std::string_view bytes = segment.contents->cached();
  if (const auto position = segment.base < from ? position_of(from, bytes) : std::nullopt) {
    log.start = from;
    bytes.remove_prefix(*position);
  }
  return add_batches(log, Bytes::copy_of(as_bytes(bytes)));
}

std::span<const Batch> batches_from(const StoredLog& log, Offset start) {
  const auto is_before = [&](const Batch& batch) { return batch.header.base_offset < start; };
  return {std::ranges::partition_point(log.batches, is_before), log.batches.end()};
}

}  // namespace

Result<StoredLog> StoredLog::read(NodeId node, const Inode& directory, Offset from) {
  const std::vector<SegmentFile> all = segments_in(directory);
  std::span<const SegmentFile> segments = all;
  while (segments.size() > 1 && segments[1].base <= from) segments = segments.subspan(1);
  StoredLog log{node, segments.empty() ? Offset{} : segments.front().base};
  for (const SegmentFile& segment : segments) {
    if (const Result<> added = add_segment(log, segment, from); !added) {
      return failure("node {}: {}: {}", node, segment.name, added.error().message);
    }
  }
  return log;
}

Result<> check_agreement(const StoredLog& a, const StoredLog& b) {
  const auto ours = batches_from(a, b.start);
  const auto theirs = batches_from(b, a.start);
  const auto [here, there] = std::ranges::mismatch(ours, theirs, {}, &Batch::bytes, &Batch::bytes);
  if (here == ours.end() || there == theirs.end()) return {};
  return failure("nodes {} and {} differ at offset {} (leader epochs {} and {})", a.node, b.node,
                 here->header.base_offset, here->header.leader_epoch, there->header.leader_epoch);
}

Result<LogContents> common_contents(const std::vector<StoredLog>& replicas) {
  const StoredLog& shortest = *std::ranges::max_element(replicas, {}, &StoredLog::start);
  for (const StoredLog& replica : replicas) {
    TRY(check_agreement(shortest, replica));
    if (replica.end() != shortest.end()) {
      return failure("node {} ends at offset {} and node {} at {}", shortest.node, shortest.end(),
                     replica.node, replica.end());
    }
  }
  LogContents contents{shortest.start};
  for (const Batch& batch : shortest.batches) {
    auto records = RecordReader::open(batch);
    if (!records) return failure("offset {}: {}", contents.end(), records.error().message);
    while (const auto record = records->next()) {
      contents.values.emplace_back(as_text(record->value.value_or(ByteView{})));
      contents.epochs.push_back(batch.header.leader_epoch);
    }
    if (!records->was_well_formed() || contents.end() != batch.header.end_offset()) {
      return failure("the batch at offset {} is malformed", batch.header.base_offset);
    }
  }
  return contents;
}

}  // namespace paceline::sim
