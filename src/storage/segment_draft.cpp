#include "storage/segment_draft.h"

#include "protocol/records.h"
#include "storage/log_recovery.h"
#include "storage/segment_swap.h"

namespace paceline {

Result<SegmentDraft> SegmentDraft::create(Disk& disk, const LogLocation& location,
                                          const SegmentSummary& first, std::size_t index_interval) {
  SegmentDraft draft;
  draft.file_ = TRY(disk.open(SegmentSwap::draft_path(location), OpenMode::emptied));
  draft.summary_ = {.base = first.base, .end = first.base, .first_write = first.first_write};
  // The whole index is held in memory.
  draft.index_interval_ = std::max(index_interval, 4 * kib);
  return draft;
}

Result<> SegmentDraft::keep(const Batch& batch) {
  TRY(close_gap());
  return add(batch);
}

Result<> SegmentDraft::drop(const BatchHeader& batch) {
  // Each epoch must still start with a batch of its own.
  if (batch.leader_epoch != gap_epoch_ || batch.end_offset() - summary_.end > INT32_MAX)
    TRY(close_gap());
  gap_end_ = batch.end_offset();
  gap_epoch_ = batch.leader_epoch;
  return {};
}

Result<> SegmentDraft::close_gap() {
  return gap_end_ > summary_.end ? add(gap_batch(summary_.end, gap_end_, gap_epoch_)) : Result<>{};
}

Result<> SegmentDraft::add(const Batch& batch) {
  if (batch.bytes.size() > UINT32_MAX - summary_.size)
    return failure("a compacted segment would be larger than 4 GiB");
  if (index_.empty() || summary_.size - index_.back().position >= index_interval_)
    index_.push_back({summary_.end, summary_.size, summary_.max_timestamp});
  summary_.end = batch.header.end_offset();
  summary_.size += static_cast<std::uint32_t>(batch.bytes.size());
  summary_.max_timestamp = std::max(summary_.max_timestamp, batch.header.max_timestamp);
  buffer_ += as_text(batch.bytes.view());
  return buffer_.size() >= 1 * mib ? write_buffer() : Result<>{};
}

Result<> SegmentDraft::write_buffer() {
  const ByteView bytes = as_bytes(buffer_);
  if (!bytes.empty()) TRY(file_->write(summary_.size - bytes.size(), {&bytes, 1}));
  buffer_.clear();
  return {};
}

Result<SegmentSummary> SegmentDraft::close() {
  TRY(close_gap());
  TRY(write_buffer());
  return summary_;
}

Result<SegmentSummary> SegmentDraft::make_durable(Disk& disk, const LogLocation& location) {
  TRY(fatally(file_->sync()));
  TRY(sync_names(disk, location.directory()));
  if (summary_.size < smallest_indexed_size) return summary_;
  const std::string path = SegmentSwap::draft_index_path(location);
  TRY(write_index(disk, path, 0, index_));
  TRY(fatally(TRY(disk.open(path, OpenMode::existing))->sync()));
  summary_.indexed = static_cast<std::uint32_t>(index_.size());
  return summary_;
}

}  // namespace paceline
