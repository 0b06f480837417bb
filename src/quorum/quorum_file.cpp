#include "quorum/quorum_file.h"

#include "storage/batch_cursor.h"
#include "storage/file_names.h"
#include "storage/sealed_file.h"

namespace paceline {
namespace {

constexpr std::string_view file_name = "quorum";

QuorumLog new_log(Random& random) { return {.voter = {.disk = Uuid::generate(random)}}; }

Bytes first_record_of(const QuorumLog& log) {
  return seal(encode(QuorumLogRecord{.voter = log.voter, .first_index = log.first_index}).view());
}

bool has_record_after_start(const Bytes& bytes) {
  const std::string_view text = as_text(bytes.view());
  for (std::size_t at = text.find(seal_magic, 1); at != std::string_view::npos;
       at = text.find(seal_magic, at + 1)) {
    if (unseal(bytes.from(at))) return true;
  }
  return false;
}

Result<> apply_record(QuorumLog& log, QuorumLogRecord record) {
  if (record.snapshot && (record.snapshot->index < 0 || record.snapshot->index > INT64_MAX / 2))
    return failure("its snapshot has an impossible index");
  log.voter = std::move(record.voter);
  if (record.snapshot) log.start_over_at(std::move(*record.snapshot));
  if (record.first_index < log.first_index || record.first_index > log.last_index() + 1) {
    return failure("its entries have a gap");
  }
  log.drop_from(record.first_index);
  log.entries.insert(log.entries.end(), record.entries.begin(), record.entries.end());
  return {};
}

}  // namespace

std::string QuorumFile::path() const { return fmt::format("{}/{}", directory_, file_name); }

Result<QuorumLog> QuorumFile::open(Random& random) {
  // After a failed fsync, the page cache goes on showing bytes that will never reach the disk.
  if (const auto file = disk_.open(path(), OpenMode::existing))
    (*file)->forget_cache(0, (*file)->size().value_or(0));
  const auto content = read_whole_file(disk_, path());
  if (!content && is_missing(content.error())) {
    QuorumLog log = new_log(random);
    TRY(start_over(first_record_of(log).view()));
    return log;
  }
  QuorumLog log = TRY(parse(TRY(content)));
  file_ = TRY(disk_.open(path(), OpenMode::existing));
  // Not needlessly, since it also gives up the space that was reserved.
  if (content->size() > size_ + seal({}).size()) TRY(file_->truncate(size_));
  // What a killed process wrote is here, but need not be on disk yet, and we are about to rely on
  // it.
  TRY(file_->sync());
  TRY(disk_.sync_directory(directory_));
  finish_record();
  return log;
}

Result<QuorumLog> QuorumFile::read(const std::string& suffix) {
  return parse(TRY(read_whole_file(disk_, path() + suffix)));
}

Result<> QuorumFile::replace(const QuorumLogRecord& record) {
  return start_over(seal(encode(record).view()).view());
}

Result<QuorumLog> QuorumFile::parse(const Bytes& content) {
  auto log = replay(content);
  if (log) return log;
  const bool is_newer = log.error().code == std::errc::not_supported;
  return std::unexpected(Error{fmt::format("cannot use {}: {}", path(), log.error().message),
                               is_newer ? std::errc::not_supported : std::errc::bad_message});
}

Result<QuorumLog> QuorumFile::replace_damaged(Random& random) {
  const std::string copy = path() + std::string{damage_marker_suffix};
  if (!write_whole_file(disk_, copy, TRY(read_whole_file(disk_, path())).view()))
    TRY(disk_.remove(copy));
  // In place, since a new file could need space. One that is left empty counts as damaged again.
  file_ = TRY(disk_.open(path(), OpenMode::emptied));
  TRY(file_->sync());
  size_ = 0;
  QuorumLog log = new_log(random);
  TRY(append(first_record_of(log).view()));
  return log;
}

Result<QuorumLog> QuorumFile::replay(const Bytes& content) {
  QuorumLog log;
  for (size_ = 0; size_ == 0 || size_ < content.size();) {
    const Bytes rest = content.from(size_);
    const auto record = unseal(rest);
    if (!record) {
      const bool is_torn =
          size_ > 0 && record.error().code == std::errc{} && !has_record_after_start(rest);
      if (is_torn) break;
      return std::unexpected(
          Error{fmt::format("the record at byte {}: {}", size_, record.error().message),
                record.error().code});
    }
    if (size_ > 0 && record->content.empty()) break;
    TRY(apply_record(log, TRY(decode<QuorumLogRecord>(record->content))));
    size_ += record->sealed_size;
  }
  return log;
}

Result<> QuorumFile::start_over(ByteView sealed) {
  const std::string temporary = path() + std::string{temporary_suffix};
  Result<> replaced = write_whole_file(disk_, temporary, sealed);
  if (replaced) replaced = disk_.rename(temporary, path());
  if (!replaced) {
    std::ignore = disk_.remove(temporary);
    return replaced;
  }
  TRY(fatally(disk_.sync_directory(directory_)));
  file_ = TRY(fatally(disk_.open(path(), OpenMode::existing)));
  size_ = sealed.size();
  reserved_ = 0;
  finish_record();
  return {};
}

Result<> QuorumFile::append(ByteView sealed) {
  TRY(file_->write(size_, {&sealed, 1}));
  TRY(fatally(file_->sync()));
  size_ += sealed.size();
  finish_record();
  return {};
}

void QuorumFile::finish_record() {
  // Deleting a topic to free a full disk takes a record here, so space is kept in hand.
  if (const auto space = size_ + (512 * kib) > reserved_ ? disk_.space(directory_) : DiskSpace{};
      space && space->capacity > 0) {
    const std::uint64_t ahead = std::min(space->capacity / 32, 2 * mib);
    file_->reserve(size_, ahead);
    if (space->available >= ahead) reserved_ = size_ + ahead;
  }
  // An empty record after the last shows that the last was synced, so that damage to it is not
  // taken for a torn write. The next record overwrites it.
  const Bytes end = seal({});
  const ByteView view = end.view();
  std::ignore = file_->write(size_, {&view, 1});
}

Result<> QuorumFile::write(const QuorumLogRecord& record) {
  const Bytes sealed = seal(encode(record).view());
  if (record.snapshot) {
    // With no room for a new file, there may still be some in this one.
    Result<> replaced = start_over(sealed.view());
    if (replaced || !is_out_of_space(replaced.error())) return replaced;
  }
  return append(sealed.view());
}

}  // namespace paceline
