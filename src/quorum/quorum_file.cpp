#include "quorum/quorum_file.h"

#include "storage/sealed_file.h"

namespace paceline {
namespace {

constexpr std::string_view file_name = "quorum";

bool has_record_after_start(const Bytes& bytes) {
  const std::string_view text = as_text(bytes.view());
  for (std::size_t at = text.find(seal_magic, 1); at != std::string_view::npos;
       at = text.find(seal_magic, at + 1)) {
    if (unseal(bytes.from(at))) return true;
  }
  return false;
}

Result<> apply_record(QuorumLog& log, QuorumLogRecord record) {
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
  const auto content = read_whole_file(disk_, path());
  if (!content && is_missing(content.error())) {
    QuorumLog log{.voter = {.disk = Uuid::generate(random)}};
    TRY(start_over({.voter = log.voter, .first_index = log.first_index}));
    return log;
  }
  auto log = replay(TRY(content));
  if (!log) return failure("cannot use {}: {}", path(), log.error().message);
  file_ = TRY(disk_.open(path(), OpenMode::existing));
  TRY(file_->truncate(size_));
  // What a killed process wrote is here, but need not be on disk yet, and we are about to rely on
  // it.
  TRY(file_->sync());
  TRY(disk_.sync_directory(directory_));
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
      return failure("the record at byte {}: {}", size_, record.error().message);
    }
    TRY(apply_record(log, TRY(decode<QuorumLogRecord>(record->content))));
    size_ += record->sealed_size;
  }
  return log;
}

Result<> QuorumFile::start_over(const QuorumLogRecord& record) {
  TRY(write_sealed(disk_, directory_, file_name, record));
  file_ = TRY(disk_.open(path(), OpenMode::existing));
  size_ = TRY(file_->size());
  return {};
}

Result<> QuorumFile::write(const QuorumLogRecord& record) {
  if (record.snapshot) return start_over(record);
  const Bytes sealed = seal(encode(record).view());
  const ByteView view = sealed.view();
  TRY(file_->write(size_, {&view, 1}));
  size_ += sealed.size();
  return file_->sync();
}

}  // namespace paceline
