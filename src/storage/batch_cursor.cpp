#include "storage/batch_cursor.h"

#include <array>

namespace paceline {

std::unexpected<Error> BatchCursor::damage(std::string_view what) const {
  return std::unexpected(Error{
      fmt::format("the batch for offset {} at byte {} {}", here_.offset, here_.position, what),
      std::errc::bad_message});
}

Result<Bytes> BatchCursor::bytes_here(std::size_t length) {
  const std::uint64_t left = file_size_ - std::min<std::uint64_t>(file_size_, here_.position);
  if (length > left) return damage("is cut short");
  // A damaged length must not decide how much is allocated.
  if (length > mib && here_.position + length > TRY(file_.size()))
    return damage("is missing from the file");
  if (here_.position + length > window_start_ + window_.size()) {
    Bytes window = Bytes::uninitialised(std::min(left, std::max(length, window_size_)));
    Result<> read = file_.read(here_.position, window.writable());
    if (!read && window.size() > length) {
      // The trouble may lie beyond what is wanted.
      window = window.slice(0, length);
      read = file_.read(here_.position, window.writable());
    }
    if (!read && read.error().code == std::errc{}) return damage("is missing from the file");
    TRY(read);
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
  if (epochs_ != nullptr && epochs_->epoch_at(here_.offset) != parsed->leader_epoch)
    return damage("has a damaged leader epoch");
  if (epochs_ != nullptr && parsed->end_offset() > end_) return damage("has a damaged header");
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

Result<std::variant<Batch, Hole>> BatchCursor::step() {
  INVARIANT(epochs_ != nullptr, "damage can be passed only towards a known end");
  auto batch = checked_batch();
  if (batch) {
    skip(batch->header);
    return std::move(*batch);
  }
  if (!is_unreadable(batch.error())) return std::unexpected(batch.error());
  Hole hole{here_, TRY(next_sound_batch()), std::move(batch.error().message)};
  hole.to.max_timestamp_before = std::max(here_.max_timestamp_before, time_in_holes_);
  here_ = hole.to;
  return hole;
}

Result<Boundary> BatchCursor::next_sound_batch() {
  if (const auto intact = header()) {
    if (const auto next = sound_batch_at(here_.position + intact->size)) return *next;
  }
  // A page at a time, so that one which cannot be read hides no other.
  constexpr std::uint64_t page_size = 4 * kib;
  std::array<std::uint8_t, page_size> page{};
  const std::uint64_t limit = std::min(file_size_, TRY(file_.size()));
  std::uint64_t at = here_.position + BatchHeader::encoded_size + BatchHeader::magic_position;
  while (at < limit) {
    const auto bytes = std::span{page}.first(std::min(limit - at, page_size - (at % page_size)));
    const std::size_t readable = file_.read(at, bytes) ? bytes.size() : 0;
    for (std::size_t i = 0; i < readable; ++i) {
      if (bytes[i] != BatchHeader::supported_magic) continue;
      if (const auto next = sound_batch_at(at + i - BatchHeader::magic_position)) return *next;
    }
    at += bytes.size();
  }
  return Boundary{end_, static_cast<std::uint32_t>(file_size_), here_.max_timestamp_before};
}

// A record's value can itself be a batch. So a find must also fit the log's offsets and epochs, and
// be followed by the right header.
std::optional<Boundary> BatchCursor::sound_batch_at(std::uint64_t position) const {
  std::array<std::uint8_t, BatchHeader::encoded_size> bytes{};
  if (position >= file_size_ || !file_.read(position, bytes)) return std::nullopt;
  const auto claim = BatchHeader::parse(bytes);
  if (!claim || claim->base_offset <= here_.offset) return std::nullopt;
  const Boundary found{claim->base_offset, static_cast<std::uint32_t>(position),
                       here_.max_timestamp_before};
  BatchCursor probe(file_, found, file_size_, 0);
  probe.expect(end_, *epochs_);
  if (!probe.checked_batch()) return std::nullopt;
  probe.skip(*claim);
  // One whose offset has rotted could seem to be the last.
  const bool fits =
      probe.at_end() ? probe.here().position == file_size_ : probe.header().has_value();
  return fits ? std::optional{found} : std::nullopt;
}

}  // namespace paceline
