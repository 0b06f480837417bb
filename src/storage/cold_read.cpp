#include "storage/cold_read.h"

#include "base/marks.h"
#include "protocol/records.h"

namespace paceline {
namespace {

constexpr std::size_t cold_seek_window = 8 * kib;

struct Approach {
  BatchCursor cursor;
  bool met_damaged_index;
};

// Starts at the last index entry that `is_before` holds for and that leads to a sound header.
Approach approach(Disk& disk, const File& file, const SegmentFiles& segment,
                  const std::function<bool(const Boundary&)>& is_before) {
  for (std::uint32_t limit = segment.summary.size;;) {
    const IndexHit hit = search_index(
        disk, segment.index_path, segment.summary.indexed,
        [&](const Boundary& entry) { return entry.position < limit && is_before(entry); });
    BatchCursor cursor = segment.cursor(file, hit.boundary.value_or(Boundary{segment.summary.base}),
                                        cold_seek_window);
    if (!hit.boundary || cursor.header()) return {cursor, hit.met_damage};
    limit = cursor.here().position;
  }
}

// It checks each batch that it passes, since a damaged length would lead it astray.
Result<Found> seek_offset(Disk& disk, const File& file, const SegmentFiles& segment,
                          Offset offset) {
  auto [cursor, met_damaged_index] =
      approach(disk, file, segment, [&](const Boundary& entry) { return entry.offset <= offset; });
  Found found{.start = cursor.here(), .met_damaged_index = met_damaged_index};
  for (; !cursor.at_end() && found.start.offset < offset; found.start = cursor.here()) {
    const auto passed = TRY(cursor.step());
    if (cursor.here().offset <= offset) continue;
    if (const Hole* hole = std::get_if<Hole>(&passed)) found.hole = *hole;
    break;
  }
  return found;
}

}  // namespace

BatchCursor SegmentFiles::cursor(const File& file, Boundary start, std::size_t window_size) const {
  BatchCursor cursor(file, start, summary.size, window_size);
  cursor.expect(summary.end, epochs);
  cursor.assume_in_holes(summary.max_timestamp);
  return cursor;
}

Result<Found> find_by_offset(Disk& disk, const SegmentFiles& segment, Offset offset) {
  return seek_offset(disk, *TRY(disk.open(segment.log_path, OpenMode::existing)), segment, offset);
}

Result<LogSlice> read_cold(Disk& disk, const SegmentFiles& segment, const ReadBounds& bounds) {
  reached(Mark::cold_read);
  const auto file = TRY(disk.open(segment.log_path, OpenMode::existing));
  const Found found = TRY(seek_offset(disk, *file, segment, bounds.from));
  if (found.hole) return std::unexpected(Error{found.hole->problem, std::errc::bad_message});
  const Boundary start = found.start;
  BatchCursor cursor = segment.cursor(*file, start, 0);
  const BatchHeader first = TRY(cursor.header());
  if (first.size > bounds.max_bytes && !bounds.at_least_one) return LogSlice{{}, bounds.from};

  // Batches that one window brought lie side by side, so they go out as one buffer.
  const std::size_t most = std::max(bounds.max_bytes, first.size);
  auto whole =
      cursor.bytes_here(std::min<std::size_t>(most, segment.summary.size - start.position));
  const Bytes window = whole ? *whole : TRY(cursor.bytes_here(first.size));
  const auto taken = [&] { return cursor.here().position - start.position; };
  // The first batch is checked before its header is believed, or damage there could look like a
  // batch that lies past the limit.
  for (auto batch = Result<Batch>{TRY(cursor.checked_batch())};
       batch && batch->header.end_offset() <= bounds.limit; batch = cursor.checked_batch()) {
    cursor.skip(batch->header);
    if (cursor.at_end() || taken() + BatchHeader::encoded_size > window.size()) break;
    const auto next = cursor.header();
    if (!next || taken() + next->size > window.size()) break;
  }
  // A slice keeps its whole window alive, unseen by the budget for replies.
  const Bytes records = window.slice(0, taken());
  const bool is_small_part = taken() < window.size() * 3 / 4;
  return LogSlice{Payload{is_small_part ? Bytes::copy_of(records.view()) : records},
                  std::max(bounds.from, cursor.here().offset), found.met_damaged_index};
}

Result<std::optional<TimedOffset>> find_by_time(Disk& disk, const SegmentFiles& segment,
                                                Timestamp target, Offset from) {
  const auto file = TRY(disk.open(segment.log_path, OpenMode::existing));
  BatchCursor cursor = approach(disk, *file, segment, [&](const Boundary& entry) {
                         return entry.max_timestamp_before < target || entry.offset <= from;
                       }).cursor;
  while (!cursor.at_end()) {
    const Batch batch = TRY(cursor.checked_batch());
    cursor.skip(batch.header);
    if (batch.header.max_timestamp < target) continue;
    auto records = RecordReader::open(batch);
    if (!records) return failure("{}", records.error().message);
    while (const auto record = records->next()) {
      const Offset offset = batch.header.base_offset + record->offset_delta;
      if (record->timestamp >= target && offset >= from)
        return TimedOffset{offset, record->timestamp, batch.header.leader_epoch};
    }
  }
  return std::nullopt;
}

}  // namespace paceline
