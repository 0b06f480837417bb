#include "storage/compaction_pass.h"

#include "base/marks.h"

namespace paceline {
namespace {

// A slot of the table, which is half empty when it has just grown and needs its old self meanwhile.
constexpr std::size_t bytes_per_key = 128;

}  // namespace

CompactionPass::CompactionPass(CompactionPlan plan)
    : plan_(std::move(plan)),
      keys_end_(std::min(plan_.clean_end, plan_.segments.back().summary.end)) {
  while (segment_ < plan_.segments.size() && plan_.segments[segment_].summary.end <= keys_end_)
    ++segment_;
}

// Calls `visit(batch, records)` until that returns false, and stays within one segment.
template <typename Visit>
Result<> CompactionPass::read_on(Disk& disk, std::size_t bytes, Visit visit) {
  const SegmentFiles& segment = plan_.segments[segment_];
  const Boundary start = place_.value_or(Boundary{segment.summary.base});
  unreadable_at_ = start.offset;
  const auto file = TRY(disk.open(segment.log_path, OpenMode::existing));
  BatchCursor cursor = segment.cursor(*file, start, 1 * mib);
  for (std::size_t done = 0; !cursor.at_end() && done < bytes;) {
    unreadable_at_ = cursor.here().offset;
    const Batch batch = TRY(cursor.checked_batch());
    unreadable_at_.reset();
    auto records = RecordReader::open(batch);
    if (!records)
      return failure("offset {}: {}", batch.header.base_offset, records.error().message);
    done += BatchHeader::encoded_size + records->uncompressed_size();
    if (!TRY(visit(batch, std::move(*records)))) break;
    cursor.skip(batch.header);
  }
  place_ = cursor.at_end() ? std::nullopt : std::optional{cursor.here()};
  if (cursor.at_end()) ++segment_;
  return {};
}

Result<std::optional<CompactedSegment>> CompactionPass::advance(Disk& disk, std::size_t bytes) {
  if (!is_noting_keys_) return rewrite_some(disk, bytes);
  if (segment_ < plan_.segments.size() && key_bytes_ < plan_.key_bytes) {
    TRY(read_on(disk, bytes, [this](const Batch& batch, RecordReader records) {
      return Result<bool>{note_keys(batch, std::move(records))};
    }));
  } else {
    is_noting_keys_ = false;
    segment_ = 0;
    place_.reset();
  }
  return std::nullopt;
}

// False once there is no room for more.
bool CompactionPass::note_keys(const Batch& batch, RecordReader records) {
  const bool has_keys = !batch.header.is_marker() && !is_aborted(batch.header);
  while (const auto record = has_keys ? records.next() : std::nullopt) {
    const Offset offset = batch.header.base_offset + record->offset_delta;
    if (offset < keys_end_ || !record->key) continue;
    if (key_bytes_ >= plan_.key_bytes) return false;
    if (last_written_.insert_or_assign(std::string{as_text(*record->key)}, offset).second)
      key_bytes_ += bytes_per_key + record->key->size();
    keys_end_ = offset + 1;
  }
  keys_end_ = std::max(keys_end_, batch.header.end_offset());
  return true;
}

Result<std::optional<CompactedSegment>> CompactionPass::rewrite_some(Disk& disk,
                                                                     std::size_t bytes) {
  if (!place_) {
    const SegmentSummary& next = plan_.segments[segment_].summary;
    if (!draft_)
      draft_ = TRY(SegmentDraft::create(disk, plan_.location, next, plan_.index_interval));
    ++drafted_segments_;
    drafted_bytes_ += next.size;
  }
  TRY(read_on(disk, bytes, [this](const Batch& batch, RecordReader records) -> Result<bool> {
    TRY(rewrite(batch, std::move(records)));
    return true;
  }));
  // Neighbours that have become small are joined.
  if (place_ || (has_more_to_rewrite() &&
                 drafted_bytes_ + plan_.segments[segment_].summary.size <= plan_.segment_size))
    return std::nullopt;

  SegmentDraft draft = *std::exchange(draft_, std::nullopt);
  const bool is_same =
      TRY(draft.close()).size == drafted_bytes_ && drafted_segments_ == 1 && !draft_differs_;
  drafted_segments_ = drafted_bytes_ = 0;
  draft_differs_ = false;
  if (is_same) return std::nullopt;
  return CompactedSegment{TRY(draft.make_durable(disk, plan_.location)), purged_end_};
}

bool CompactionPass::is_aborted(const BatchHeader& batch) const {
  if (!batch.is_transactional() || batch.is_marker()) return false;
  const auto next = plan_.aborted.lower_bound({batch.producer, batch.base_offset});
  return next != plan_.aborted.end() && next->first.first == batch.producer &&
         next->second <= batch.base_offset;
}

bool CompactionPass::survives(const BatchHeader& batch, const Record& record) {
  // One from before the topic was compacted has nothing to supersede it.
  if (!record.key) return true;
  const Offset offset = batch.base_offset + record.offset_delta;
  const std::string_view key = as_text(*record.key);
  const auto last = last_written_.find(absl::string_view{key.data(), key.size()});
  if (!batch.is_marker() && last != last_written_.end() && last->second > offset) return false;
  // Only an earlier pass is sure to have removed what the tombstone deletes. A crash can undo this
  // one.
  if ((record.value && !batch.is_marker()) || !batch.has(BatchHeader::purge_time_bit) ||
      batch.base_timestamp > plan_.now || offset >= std::min(plan_.clean_end, plan_.purge_limit))
    return true;
  reached(batch.is_marker() ? Mark::marker_purged : Mark::tombstone_purged);
  purged_end_ = offset + 1;
  return false;
}

Result<> CompactionPass::rewrite(const Batch& batch, RecordReader records) {
  BatchHeader header = batch.header;
  if (header.base_offset >= keys_end_) return draft_->keep(batch);
  const bool is_void = is_aborted(header);
  if (is_void) reached(Mark::aborted_records_compacted);
  std::vector<Record> kept;
  while (const auto record = records.next()) {
    if (!is_void && survives(header, *record)) kept.push_back(*record);
  }
  if (!records.was_well_formed())
    return failure("the batch at offset {} is malformed", header.base_offset);
  bool differs = std::ssize(kept) != header.record_count;

  if (header.is_transactional() && !header.is_marker()) {
    header.attributes &= ~BatchHeader::transactional_bit;
    differs = true;
  }
  const auto is_tombstone = [&](const Record& record) {
    return header.is_marker() || (record.key && !record.value);
  };
  if (std::ranges::any_of(kept, is_tombstone)) {
    if (!header.has(BatchHeader::purge_time_bit)) {
      header.attributes |= BatchHeader::purge_time_bit;
      header.base_timestamp =
          Timestamp{raw(plan_.now) + to_millis(from_millis(plan_.tombstone_millis))};
      differs = true;
    }
    const Timestamp due = std::max(header.base_timestamp, Timestamp{0});
    next_purge_ = next_purge_ == no_timestamp ? due : std::min(next_purge_, due);
  }
  // Its later batches may go, and a replica that saw only this one would expect the wrong sequence.
  if (header.is_idempotent() && !header.is_marker() && !plan_.producers.contains(header.producer)) {
    header.producer = ProducerId{-1};
    header.producer_epoch = ProducerEpoch{-1};
    header.base_sequence = -1;
    differs = true;
  }
  const bool is_dropped = kept.empty() && !plan_.recent_batches.contains(header.base_offset);
  draft_differs_ |= differs || (is_dropped && !is_gap(header));
  if (is_dropped) return draft_->drop(header);
  return draft_->keep(differs ? thinned_batch(header, kept) : batch);
}

}  // namespace paceline
