#pragma once

#include "protocol/batch.h"
#include "replication/epoch_history.h"
#include "storage/index_file.h"

namespace paceline {

inline bool is_damage(const Error& error) { return error.code == std::errc::bad_message; }

// A sector that cannot be read is damage too, and writing it again is what mends it.
inline bool is_unreadable(const Error& error) {
  return is_damage(error) || error.code == std::errc::io_error;
}

// A stretch of a segment that should hold batches, and does not.
struct Hole {
  Boundary from;
  Boundary to;
  std::string problem;
};

// Walks the batches of a segment file, reading a window at a time. What is not a batch in its right
// place fails with an error that `is_damage`.
class BatchCursor {
 public:
  BatchCursor(const File& file, Boundary start, std::uint64_t file_size, std::size_t window_size)
      : file_(file), here_(start), file_size_(file_size), window_size_(window_size) {}

  // Says where the batches end and which epochs wrote them. A batch's checksum does not cover its
  // epoch, so nothing else can vouch for that. `epochs` must outlive the cursor.
  void expect(Offset end, const EpochHistory& epochs) {
    end_ = end;
    epochs_ = &epochs;
  }

  // What a hole holds is unknown, so it is taken to hold this time. A search by time could
  // otherwise leap over it once it is mended.
  void assume_in_holes(Timestamp max_timestamp) { time_in_holes_ = max_timestamp; }

  Boundary here() const { return here_; }
  bool at_end() const {
    return epochs_ != nullptr ? here_.offset >= end_ : here_.position >= file_size_;
  }

  Result<Bytes> bytes_here(std::size_t length);
  Result<BatchHeader> header();
  Result<Batch> checked_batch();
  void skip(const BatchHeader& header);

  // Passes one sound batch, or else all the damage up to the next. It needs `expect`.
  Result<std::variant<Batch, Hole>> step();

  // Stops at the first batch that `is_target` holds for, or at the end. It reads only headers.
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
  Result<Boundary> next_sound_batch();
  std::optional<Boundary> sound_batch_at(std::uint64_t position) const;

  const File& file_;
  Boundary here_;
  std::uint64_t file_size_;
  std::size_t window_size_;
  Offset end_{};
  const EpochHistory* epochs_ = nullptr;
  Timestamp time_in_holes_ = no_timestamp;
  Bytes window_;
  std::uint64_t window_start_ = 0;
};

}  // namespace paceline
