#pragma once

#include "protocol/batch.h"
#include "storage/index_file.h"

namespace paceline {

inline bool is_damage(const Error& error) { return error.code == std::errc::bad_message; }

// Walks the batches of a segment file, reading a window at a time. What is not a batch in its right
// place fails with an error that `is_damage`.
class BatchCursor {
 public:
  BatchCursor(const ReadableFile& file, Boundary start, std::uint64_t file_size,
              std::size_t window_size)
      : file_(file), here_(start), file_size_(file_size), window_size_(window_size) {}

  Boundary here() const { return here_; }
  bool at_end() const { return here_.position >= file_size_; }

  Result<Bytes> bytes_here(std::size_t length);
  Result<BatchHeader> header();
  Result<Batch> checked_batch();
  void skip(const BatchHeader& header);

  // Stops at the first batch that `is_target` holds for, or at the end.
  template <typename IsTarget>
  Result<Boundary> seek(IsTarget is_target) {
    while (!at_end()) {
      const BatchHeader next = TRY(header());
      if (is_target(next, here_)) break;
      skip(next);
    }
    return here_;
  }

 private:
  std::unexpected<Error> damage(std::string_view what) const;

  const ReadableFile& file_;
  Boundary here_;
  std::uint64_t file_size_;
  std::size_t window_size_;
  Bytes window_;
  std::uint64_t window_start_ = 0;
};

}  // namespace paceline
