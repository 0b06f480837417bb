#include "sim/world/sim_file.h"

namespace paceline::sim {

Result<> SimFile::read(std::uint64_t position, MutableByteView target) const {
  if (target.empty()) return {};
  TRY(disk_.touch(volume_, Access::read, "read", path_));
  const std::string_view bytes = inode_->contents.cached();
  if (position > bytes.size() || target.size() > bytes.size() - position) {
    return failure("cannot read {}: it ends at byte {}", path_, bytes.size());
  }
  std::memcpy(target.data(), bytes.data() + position, target.size());
  return {};
}

// An open file's size is in memory, so no fault stands in the way.
Result<std::uint64_t> SimFile::size() const { return inode_->contents.cached().size(); }

std::uint64_t SimFile::allocate_up_to(std::uint64_t end) {
  const std::uint64_t allocated = inode_->contents.allocated();
  return end <= allocated ? end : allocated + volume_.take_up_to(end - allocated);
}

Result<> SimFile::store(std::uint64_t position, ByteView bytes) {
  if (bytes.empty()) return {};
  const std::uint64_t fitting =
      std::max(position, allocate_up_to(position + bytes.size())) - position;
  inode_->contents.write(position, as_text(bytes.first(fitting)));
  if (fitting == bytes.size()) return {};
  ++volume_.tally.shortages;
  return SimDisk::refusal(std::errc::no_space_on_device, "write", path_);
}

Result<> SimFile::write(std::uint64_t position, std::span<const ByteView> buffers) {
  for (const ByteView buffer : buffers) {
    if (buffer.empty()) continue;
    // An error or a signal can end a write part of the way through.
    const bool may_end_early =
        disk_.on_crash_point_ || disk_.write_error_ || volume_.fails(Access::write);
    const std::size_t first_part = may_end_early ? disk_.random_.below(buffer.size()) : 0;
    TRY(store(position, buffer.first(first_part)));
    disk_.before_change();
    if (disk_.write_error_) return SimDisk::refusal(*disk_.write_error_, "write", path_);
    TRY(disk_.touch(volume_, Access::write, "write", path_));
    TRY(store(position + first_part, buffer.subspan(first_part)));
    position += buffer.size();
  }
  return {};
}

Result<> SimFile::truncate(std::uint64_t size) {
  disk_.before_change();
  TRY(disk_.touch(volume_, Access::write, "truncate", path_));
  const std::uint64_t allocated = inode_->contents.allocated();
  volume_.give_back(allocated - std::min(allocated, size));
  inode_->contents.resize(size);
  return {};
}

Result<> SimFile::sync() {
  disk_.before_change();
  Result<> synced = disk_.touch(volume_, Access::sync, "sync", path_);
  if (disk_.sync_error_) synced = SimDisk::refusal(*disk_.sync_error_, "sync", path_);
  if (synced) {
    ++volume_.tally.syncs;
    inode_->contents.sync();
  } else if (volume_.failed_pages() == FailedPages::marked_clean) {
    ++volume_.tally.syncs_losing_pages;
    inode_->contents.fail_sync(disk_.random_);
  }
  return synced;
}

// Like fallocate, it keeps what it got when there is not enough.
void SimFile::reserve(std::uint64_t position, std::uint64_t length) {
  if (!volume_.fails(Access::write)) inode_->contents.reserve(allocate_up_to(position + length));
}

void SimFile::forget_cache(std::uint64_t position, std::uint64_t length) {
  const bool to_the_end = length == 0 || length > SIZE_MAX - position;
  inode_->contents.forget_cache({position, to_the_end ? SIZE_MAX : position + length});
}

}  // namespace paceline::sim
