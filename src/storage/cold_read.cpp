#include "storage/cold_read.h"

#include "base/marks.h"
#include "protocol/records.h"

namespace paceline {
namespace {

constexpr std::size_t cold_seek_window = 8 * kib;

BatchCursor cursor_near(Disk& disk, const File& file, const SegmentFiles& segment,
                        const std::function<bool(const Boundary&)>& is_before) {
  const SegmentSummary& summary = segment.summary;
  const auto entry = search_index(disk, segment.index_path, summary.indexed, is_before).boundary;
  if (entry && entry->position < summary.size) {
    BatchCursor cursor(file, *entry, summary.size, cold_seek_window);
    if (cursor.header()) return cursor;
  }
  return {file, {summary.base}, summary.size, cold_seek_window};
}

Result<Boundary> seek_offset(Disk& disk, const File& file, const SegmentFiles& segment,
                             Offset offset) {
  return cursor_near(disk, file, segment,
                     [&](const Boundary& entry) { return entry.offset <= offset; })
      .seek([&](const BatchHeader& batch, const Boundary&) { return batch.end_offset() > offset; });
}

}  // namespace

Result<Boundary> find_by_offset(Disk& disk, const SegmentFiles& segment, Offset offset) {
  return seek_offset(disk, *TRY(disk.open(segment.log_path, OpenMode::existing)), segment, offset);
}

Result<LogSlice> read_cold(Disk& disk, const SegmentFiles& segment, const ReadBounds& bounds) {
  reached(Mark::cold_read);
  const auto file = TRY(disk.open(segment.log_path, OpenMode::existing));
  const Boundary start = TRY(seek_offset(disk, *file, segment, bounds.from));
  BatchCursor cursor(*file, start, segment.summary.size, bounds.max_bytes);
  const BatchHeader first = TRY(BatchCursor(*file, start, segment.summary.size, 0).header());
  if (first.size > bounds.max_bytes && !bounds.at_least_one) return LogSlice{{}, bounds.from};

  // Batches that one window brought lie side by side, so they go out as one buffer.
  const std::size_t most = std::max(bounds.max_bytes, first.size);
  const Bytes window =
      TRY(cursor.bytes_here(std::min<std::size_t>(most, segment.summary.size - start.position)));
  const auto taken = [&] { return cursor.here().position - start.position; };
  while (taken() + BatchHeader::encoded_size <= window.size()) {
    const auto next = cursor.header();
    if (next && (next->end_offset() > bounds.limit || taken() + next->size > window.size())) break;
    const auto batch = cursor.checked_batch();
    if (!batch && taken() == 0) return std::unexpected(batch.error());
    if (!batch) break;
    cursor.skip(batch->header);
  }
  return LogSlice{Payload{window.slice(0, taken())}, std::max(bounds.from, cursor.here().offset)};
}

Result<std::optional<TimedOffset>> find_by_time(Disk& disk, const SegmentFiles& segment,
                                                Timestamp target) {
  const auto file = TRY(disk.open(segment.log_path, OpenMode::existing));
  BatchCursor cursor = cursor_near(disk, *file, segment, [&](const Boundary& entry) {
    return entry.max_timestamp_before < target;
  });
  TRY(cursor.seek(
      [&](const BatchHeader& batch, const Boundary&) { return batch.max_timestamp >= target; }));
  if (cursor.at_end()) return std::nullopt;
  const Batch batch = TRY(cursor.checked_batch());
  auto records = RecordReader::open(batch);
  if (!records) return failure("{}", records.error().message);
  while (const auto record = records->next()) {
    if (record->timestamp < target) continue;
    return TimedOffset{batch.header.base_offset + record->offset_delta, record->timestamp,
                       batch.header.leader_epoch};
  }
  return std::nullopt;
}

}  // namespace paceline
