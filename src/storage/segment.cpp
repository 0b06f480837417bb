#include "storage/segment.h"

namespace paceline {
namespace {

constexpr std::size_t most_hot_entries = 4096;
constexpr std::size_t most_hot_bytes = 256 * mib;

// Below this, copying costs less than another system call at the socket.
constexpr std::size_t smallest_zero_copy_read = 16 * kib;

constexpr std::size_t hot_seek_window = 4 * kib;

}  // namespace

Segment::Segment(FileCache& files, const LogLocation& location, const SegmentSummary& summary)
    : summary_(summary),
      file_(files, location.file(summary.base, segment_suffix)),
      index_path_(location.file(summary.base, index_suffix)),
      last_read_end_{summary.base} {}

Result<> Segment::append(std::span<const Batch> batches, std::size_t index_interval,
                         std::size_t max_size, Timestamp now) {
  const auto file = TRY(file_.get());
  absl::InlinedVector<ByteView, 16> buffers;
  std::uint64_t new_size = size();
  for (const Batch& batch : batches) {
    buffers.push_back(batch.bytes.view());
    new_size += batch.bytes.size();
  }
  if (new_size > reserved_ && new_size >= 256 * kib) reserve_ahead(*file, new_size, max_size);
  dirty = true;
  TRY(file->write(size(), buffers));
  for (const Batch& batch : batches) extend(batch.header, index_interval, now);
  return {};
}

// Allocating ahead makes each write cheaper. In proportion, so that small partitions waste nothing,
// and never on a disk that is nearly full. Large steps make few extents, and where the file system
// discards what it frees, each of those waits for the disk.
void Segment::reserve_ahead(File& file, std::uint64_t new_size, std::size_t max_size) {
  // The last batch seldom fits exactly, and giving space back waits for the disk.
  const std::uint64_t surely_used = max_size - std::min<std::uint64_t>(max_size, 2 * mib);
  if (new_size >= surely_used) return;
  reserved_ = std::min(
      new_size + std::min(std::max<std::uint64_t>(new_size, likely_size), 16 * mib), surely_used);
  const std::uint64_t length = reserved_ - size();
  const auto space = file_.cache().disk().space(file_.path());
  if (space && space->available > length + std::min(space->capacity / 4, 4096 * mib))
    file.reserve(size(), length);
}

void Segment::pass_over_damage(Boundary end, const SegmentSummary& flushed) {
  cool_all();
  summary_.end = end.offset;
  summary_.size = end.position;
  summary_.first_write = flushed.first_write;
  summary_.max_timestamp = flushed.max_timestamp;
}

void Segment::note_batch(const BatchHeader& batch, std::size_t index_interval, Timestamp written) {
  is_inherited_ = true;
  extend(batch, index_interval, written);
}

void Segment::extend(const BatchHeader& batch, std::size_t index_interval, Timestamp written) {
  if (size() == 0) summary_.first_write = written;
  // An entry at each cooling lets the next one take exactly what is old.
  if (hot_.empty() || size() - hot_.back().position >= index_interval ||
      size() == size_at_last_cooling_) {
    if (hot_.size() >= most_hot_entries ||
        (!hot_.empty() && size() - hot_.front().position > most_hot_bytes)) {
      forget_hot((hot_.size() + 1) / 2);
    }
    hot_.push_back(end_boundary());
    ++unsaved_;
  }
  summary_.end = batch.end_offset();
  summary_.size += static_cast<std::uint32_t>(batch.size);
  summary_.max_timestamp = std::max(summary_.max_timestamp, batch.max_timestamp);
}

Result<> Segment::trim_file() {
  reserved_ = 0;
  dirty = true;
  return TRY(file_.get())->truncate(size());
}

Result<> Segment::release_reserved() {
  return is_inherited_ || reserved_ > size() ? trim_file() : Result<>{};
}

Result<> Segment::truncate(Boundary cut) {
  Disk& disk = file_.cache().disk();
  cool_all();
  summary_.indexed = search_index(disk, index_path_, summary_.indexed, [&](const Boundary& entry) {
                       return entry.position < cut.position;
                     }).entries_up_to_it;
  summary_.end = cut.offset;
  summary_.size = cut.position;
  summary_.max_timestamp = cut.max_timestamp_before;
  last_read_end_ = {base()};
  return trim_file();
}

void Segment::save_index() {
  if (unsaved_ == 0 || size() < smallest_indexed_size) return;
  const auto added = std::span{hot_}.last(unsaved_);
  if (write_index(file_.cache().disk(), index_path_, summary_.indexed, added)) {
    summary_.indexed += static_cast<std::uint32_t>(std::exchange(unsaved_, 0));
  }
}

Result<> Segment::replace_index(std::span<const Boundary> entries) {
  TRY(write_index(file_.cache().disk(), index_path_, 0, entries));
  summary_.indexed = static_cast<std::uint32_t>(entries.size());
  unsaved_ = hot_.size();
  return {};
}

void Segment::forget_hot(std::size_t entries) {
  if (entries == 0) return;
  save_index();
  hot_ = {hot_.begin() + static_cast<std::ptrdiff_t>(entries), hot_.end()};
  unsaved_ = std::min(unsaved_, hot_.size());
}

void Segment::cool() {
  const std::uint32_t old_size = std::exchange(size_at_last_cooling_, size());
  if (old_size == size()) return cool_all();
  const auto first_new = std::ranges::upper_bound(hot_, old_size, {}, &Boundary::position);
  if (first_new != hot_.begin()) forget_hot(static_cast<std::size_t>(first_new - hot_.begin()) - 1);
}

template <typename IsBefore, typename IsTarget>
Result<Boundary> Segment::seek_hot(const File& file, IsBefore is_before, IsTarget is_target) const {
  const Boundary entry = *std::prev(std::ranges::partition_point(hot_, is_before));
  return BatchCursor(file, entry, size(), hot_seek_window).seek(is_target);
}

Result<Boundary> Segment::locate_hot(const File& file, Offset offset) const {
  if (offset >= end()) return end_boundary();
  if (offset == last_read_end_.offset) return last_read_end_;
  const auto entry = std::ranges::lower_bound(hot_, offset, {}, &Boundary::offset);
  if (entry != hot_.end() && entry->offset == offset) return *entry;
  return seek_hot(
      file, [&](const Boundary& candidate) { return candidate.offset <= offset; },
      [&](const BatchHeader& batch, const Boundary&) { return batch.end_offset() > offset; });
}

// The furthest boundary that keeps a read from `start` within its size limit.
Result<Boundary> Segment::fit(const File& file, Boundary start, const ReadBounds& bounds) const {
  const std::uint64_t furthest = std::uint64_t{start.position} + bounds.max_bytes;
  return seek_hot(
      file, [&](const Boundary& candidate) { return candidate.position <= furthest; },
      [&](const BatchHeader& batch, const Boundary& here) {
        return here.position + batch.size > furthest &&
               !(bounds.at_least_one && here.position == start.position);
      });
}

Result<LogSlice> Segment::read_hot(const ReadBounds& bounds) {
  const auto file = TRY(file_.get());
  const Boundary start = TRY(locate_hot(*file, bounds.from));
  Boundary stop = TRY(locate_hot(*file, bounds.limit));
  if (stop.position - start.position > bounds.max_bytes) stop = TRY(fit(*file, start, bounds));
  const std::size_t length = stop.position - start.position;
  if (length == 0) return LogSlice{{}, bounds.from};

  last_read_end_ = stop;
  if (length >= smallest_zero_copy_read && !file_.cache().overdrawn()) {
    return LogSlice{Payload{FileRange{file, start.position, length}}, stop.offset};
  }
  const Bytes copy = Bytes::uninitialised(length);
  TRY(file->read(start.position, copy.writable()));
  return LogSlice{Payload{copy}, stop.offset};
}

}  // namespace paceline
