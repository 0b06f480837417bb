#pragma once

#include "storage/cold_read.h"
#include "storage/file_cache.h"
#include "storage/file_names.h"

namespace paceline {

// One file of batches. The part written lately is "hot": its index is in memory, and it is taken to
// be in the page cache and undamaged, so the shard reads it without waiting or checking.
class Segment {
 public:
  Segment(FileCache& files, const LogLocation& location, const SegmentSummary& summary);

  const SegmentSummary& summary() const { return summary_; }
  Offset base() const { return summary_.base; }
  Offset end() const { return summary_.end; }
  std::uint32_t size() const { return summary_.size; }
  Boundary end_boundary() const { return {end(), size(), summary_.max_timestamp}; }
  Boundary cold_end() const { return hot_.empty() ? end_boundary() : hot_.front(); }
  const std::string& index_path() const { return index_path_; }
  const std::string& path() const { return file_.path(); }
  FileCache::Slot& file() { return file_; }

  // During a swap, its files have other names than their own.
  void set_paths(std::string path, std::string index_path) {
    file_.set_path(std::move(path));
    index_path_ = std::move(index_path);
  }

  // Whether anything has changed since the last flush began.
  bool dirty = false;
  std::uint32_t likely_size = 0;  // That of the one before it, if this process closed that.

  // On failure the segment is as it was, though its file may have a tail that `trim_file` removes.
  Result<> append(std::span<const Batch> batches, std::size_t index_interval, std::size_t max_size,
                  Timestamp now);

  // Takes note of a batch that is in the file already.
  void note_batch(const BatchHeader& batch, std::size_t index_interval, Timestamp written);

  // Also gives back the space that was reserved ahead.
  Result<> trim_file();
  Result<> release_reserved();

  Result<> truncate(Boundary cut);

  // Takes note that the file's flushed part reaches that far, though not all of it can be read.
  void pass_over_damage(Boundary end, const SegmentSummary& flushed);

  // `entries` cover what was cold when they were gathered.
  Result<> replace_index(std::span<const Boundary> entries);

  bool is_hot(Offset offset) const { return !hot_.empty() && offset >= hot_.front().offset; }
  Result<LogSlice> read_hot(const ReadBounds& bounds);

  // What was hot at the previous call no longer is.
  void cool();
  void cool_all() { forget_hot(hot_.size()); }

  void save_index();

 private:
  template <typename IsBefore, typename IsTarget>
  Result<Boundary> seek_hot(const File& file, IsBefore is_before, IsTarget is_target) const;
  Result<Boundary> locate_hot(const File& file, Offset offset) const;
  Result<Boundary> fit(const File& file, Boundary start, const ReadBounds& bounds) const;
  void extend(const BatchHeader& batch, std::size_t index_interval, Timestamp written);
  void forget_hot(std::size_t entries);
  void reserve_ahead(File& file, std::uint64_t new_size, std::size_t max_size);

  SegmentSummary summary_;
  FileCache::Slot file_;
  std::string index_path_;
  std::uint64_t reserved_ = 0;
  bool is_inherited_ = size() > 0;  // An earlier process may have reserved more.

  std::vector<Boundary> hot_;
  std::size_t unsaved_ = 0;  // How many at the end of `hot_` are not in the index file.
  std::uint32_t size_at_last_cooling_ = 0;
  Boundary last_read_end_;  // A reader at the tail starts there next time.
};

}  // namespace paceline
