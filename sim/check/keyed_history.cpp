#include "sim/check/keyed_history.h"

#include "base/ranges.h"
#include "protocol/records.h"

namespace paceline::sim {
namespace {

std::map<std::string, Offset> last_offsets_in(const KeyedLog& log) {
  std::map<std::string, Offset> last;
  for (const auto& [offset, record] : log) last[record.key] = offset;
  return last;
}

}  // namespace

Result<KeyedLog> records_of(const StoredLog& log) {
  KeyedLog records;
  for (const Batch& batch : log.batches) {
    auto reader = RecordReader::open(batch);
    while (const auto record = reader ? reader->next() : std::nullopt) {
      KeyedRecord& entry = records[batch.header.base_offset + record->offset_delta];
      entry.key = as_text(record->key.value_or(ByteView{}));
      if (record->value) entry.value = as_text(*record->value);
    }
    if (!reader || !reader->was_well_formed())
      return failure("the batch at offset {} is malformed", batch.header.base_offset);
  }
  return records;
}

void KeyedHistory::on_doubt(const KeyedRecord& record) {
  doubtful_.insert(record.key);
  if (!record.value) maybe_deleted_.insert(record.key);
}

void KeyedHistory::add_tombstones_to(KeyedLog& log) const {
  for (const auto& [offset, record] : acknowledged_) {
    if (!record.value) log.emplace(offset, record);
  }
  for (Offset offset{INT64_MAX}; const std::string& key : maybe_deleted_)
    log[offset = offset - 1] = {key};
}

Result<> KeyedHistory::check(const KeyedLog& log) const {
  for (const auto& [offset, record] : log) {
    const KeyedRecord* written = find_in(acknowledged_, offset);
    if (written != nullptr ? *written != record : !doubtful_.contains(record.key))
      return failure("offset {} holds a record of key {} that was not written there", offset,
                     record.key);
  }
  const auto found = last_offsets_in(log);
  for (const auto& [key, offset] : last_offsets_in(acknowledged_)) {
    const Offset* last = find_in(found, key);
    if (last != nullptr && *last < offset)
      return failure("key {} has gone back from offset {} to offset {}", key, offset, *last);
    if (last == nullptr && acknowledged_.at(offset).value && !maybe_deleted_.contains(key))
      return failure("key {} is lost: it was last written at offset {}", key, offset);
  }
  return {};
}

}  // namespace paceline::sim
