#pragma once

#include "restore/generation.h"
#include "storage/data_directories.h"

namespace paceline {

// Keeps a broker's records safe from metadata that has never heard of them. Each directory
// remembers its generation: an older one is never served again, and on the way into a newer one
// nothing is deleted.
class GenerationFence {
 public:
  GenerationFence(Disk& disk, Logger& logger) : disk_(disk), logger_(logger) {}

  // At the start, with the logs that were found.
  void load(const std::vector<std::string>& paths, const DataDirectories& directories,
            std::vector<LogLocation> logs);

  Generation newest() const;

  // Before the shards see the image. After a failure they must not.
  Result<> admit(const Image& image, NodeId self);

 private:
  Result<> set_aside_unassigned(const std::string& path, const Image& image, NodeId self);

  Disk& disk_;
  Logger& logger_;
  std::map<std::string, Generation> generations_;
  // Until the first image. A process that outlives its generation has seen all that led to the
  // next, since a restore lets none do so.
  std::vector<LogLocation> logs_at_start_;
};

}  // namespace paceline
