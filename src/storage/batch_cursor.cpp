#include "storage/batch_cursor.h"

namespace paceline {

std::unexpected<Error> BatchCursor::damage(std::string_view what) const {
  return std::unexpected(Error{
      fmt::format("the batch for offset {} at byte {} {}", here_.offset, here_.position, what),
      std::errc::bad_message});
}

Result<Bytes> BatchCursor::bytes_here(std::size_t length) {
  const std::uint64_t left = file_size_ - here_.position;
  if (length > left) return damage("is cut short");
  if (here_.position + length > window_start_ + window_.size()) {
    const Bytes window = Bytes::uninitialised(std::min(left, std::max(length, window_size_)));
    TRY(file_.read(here_.position, window.writable()));
    window_ = window;
    window_start_ = here_.position;
  }
  return window_.slice(here_.position - window_start_, length);
}

Result<BatchHeader> BatchCursor::header() {
  const auto parsed = BatchHeader::parse(TRY(bytes_here(BatchHeader::encoded_size)).view());
  // The checksum does not cover the offset, so its place in the log has to vouch for it.
  if (!parsed || parsed->base_offset != here_.offset || parsed->last_offset_delta < 0) {
    return damage("has a damaged header");
  }
  if (parsed->size > file_size_ - here_.position) return damage("is cut short");
  return *parsed;
}

Result<Batch> BatchCursor::checked_batch() {
  const BatchHeader parsed = TRY(header());
  Batch batch{parsed, TRY(bytes_here(parsed.size))};
  if (!batch.checksum_matches()) return damage("does not match its checksum");
  return batch;
}

void BatchCursor::skip(const BatchHeader& header) {
  here_ = {header.end_offset(), here_.position + static_cast<std::uint32_t>(header.size),
           std::max(here_.max_timestamp_before, header.max_timestamp)};
}

}  // namespace paceline
