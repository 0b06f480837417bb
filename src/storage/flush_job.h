#pragma once

#include <optional>

#include "base/types.h"
#include "io/disk.h"

namespace paceline {

// Makes a log durable up to `end`. It shares nothing with the log but open files, so it can run in
// the pool.
struct FlushJob {
  struct Target {
    std::string path;
    std::shared_ptr<File> file;  // If it was open already.
  };
  struct Checkpoint {
    std::string temporary_path;
    Bytes content;
    std::uint64_t bytes_covered;
  };

  enum class Outcome : std::uint8_t {
    done,
    not_started,  // A file could not be opened. Trying again is safe.
    no_checkpoint,
    // The kernel may have dropped the pages that it could not write, and a second try would then
    // report success. The log must not be used again.
    sync_failed,
  };

  Offset end{};
  std::uint64_t generation = 0;
  std::vector<Target> files;
  std::vector<std::string> directories;
  std::optional<Checkpoint> checkpoint;
  Bytes mark;  // What to note once it is done, if there is no checkpoint.

  Outcome outcome = Outcome::not_started;
  Error error;

  void run(Disk& disk);
};

}  // namespace paceline
