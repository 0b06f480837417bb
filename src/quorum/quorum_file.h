#pragma once

#include "base/random.h"
#include "io/disk.h"
#include "quorum/quorum_log.h"

namespace paceline {

// One file of sealed records, each synced before the next is written. A snapshot starts a new file.
// Calls may block, and must not overlap.
class QuorumFile {
 public:
  QuorumFile(Disk& disk, std::string directory) : disk_(disk), directory_(std::move(directory)) {}

  // Drops a torn last record, but refuses damage anywhere else: a voter that silently forgot what
  // it had promised could lose committed metadata. That error `is_damage`.
  Result<QuorumLog> open(Random& random);

  // Starts again as a new disk. It keeps a copy of the damaged file if there is room for one.
  Result<QuorumLog> replace_damaged(Random& random);

  // After an error that `is_out_of_space`, and no other, the same record may be written again.
  Result<> write(const QuorumLogRecord& record);

  // As `open`, but it changes nothing, and fails if there is no file. A suffix names a copy.
  Result<QuorumLog> read(const std::string& suffix = {});

  // In one step, with a record that holds a snapshot. The file need not be open, or exist.
  Result<> replace(const QuorumLogRecord& record);

  std::string path() const;

 private:
  Result<QuorumLog> parse(const Bytes& content);
  Result<QuorumLog> replay(const Bytes& content);
  Result<> start_over(ByteView sealed);
  Result<> append(ByteView sealed);
  void finish_record();

  Disk& disk_;
  std::string directory_;
  std::shared_ptr<File> file_;
  std::uint64_t size_ = 0;
  std::uint64_t reserved_ = 0;
};

}  // namespace paceline
