#include "sim/check/stored_log.h"

#include "base/text.h"
#include "protocol/records.h"

namespace paceline::sim {
namespace {

constexpr std::string_view segment_suffix = ".log";

Result<> add_segment(StoredLog& log, Bytes bytes) {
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

std::span<const Batch> batches_from(const StoredLog& log, Offset start) {
  const auto is_before = [&](const Batch& batch) { return batch.header.base_offset < start; };
  return {std::ranges::partition_point(log.batches, is_before), log.batches.end()};
}

Result<> compare(const StoredLog& a, const StoredLog& b, Offset start) {
  const auto ours = batches_from(a, start);
  const auto theirs = batches_from(b, start);
  const auto [here, there] = std::ranges::mismatch(ours, theirs, {}, &Batch::bytes, &Batch::bytes);
  if (here != ours.end() && there != theirs.end()) {
    return failure("nodes {} and {} differ at offset {} (leader epochs {} and {})", a.node, b.node,
                   here->header.base_offset, here->header.leader_epoch, there->header.leader_epoch);
  }
  if (a.end() != b.end()) {
    return failure("node {} ends at offset {} and node {} at {}", a.node, a.end(), b.node, b.end());
  }
  return {};
}

}  // namespace

Result<StoredLog> StoredLog::read(NodeId node, SimDisk& disk, const std::string& directory) {
  std::optional<StoredLog> log;
  const auto entries = disk.list(directory);
  if (!entries) return failure("node {}: {}", node, entries.error().message);
  for (const DirectoryEntry& entry : *entries) {
    if (!entry.name.ends_with(segment_suffix)) continue;
    const std::string path = directory + '/' + entry.name;
    const auto base =
        parse_integer(entry.name.substr(0, entry.name.size() - segment_suffix.size()));
    if (!base) return failure("node {}: {} is not named for an offset", node, path);
    if (!log) log = StoredLog{node, Offset{*base}};
    if (Offset{*base} != log->end()) {
      return failure("node {}: {} follows a segment that ends at {}", node, path, log->end());
    }
    if (const auto added = add_segment(*log, Bytes::copy_of(as_bytes(disk.read_file(path))));
        !added) {
      return failure("node {}: {}: {}", node, path, added.error().message);
    }
  }
  return std::move(log).value_or(StoredLog{node});
}

Result<LogContents> common_contents(const std::vector<StoredLog>& replicas) {
  LogContents contents{std::ranges::max_element(replicas, {}, &StoredLog::start)->start};
  for (const StoredLog& replica : replicas) TRY(compare(replicas.front(), replica, contents.start));
  for (const Batch& batch : batches_from(replicas.front(), contents.start)) {
    auto records = RecordReader::open(batch);
    if (!records) return failure("offset {}: {}", contents.end(), records.error().message);
    while (const auto record = records->next()) {
      contents.values.emplace_back(as_text(record->value.value_or(ByteView{})));
    }
    if (!records->was_well_formed() || contents.end() != batch.header.end_offset()) {
      return failure("the batch at offset {} is malformed", batch.header.base_offset);
    }
  }
  return contents;
}

}  // namespace paceline::sim
