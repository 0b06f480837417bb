#pragma once

#include "base/logger.h"
#include "base/random.h"
#include "config/node_settings.h"
#include "storage/data_directories.h"

namespace paceline {

// All that an offline procedure may touch: the disk of the node that `settings` describe.
struct Workbench {
  Disk& disk;
  Logger& logger;
  const NodeSettings& settings;
  Random& random;
  Timestamp now;

  // A start takes any other path for a new directory, and makes it one.
  bool has_been_used(const std::string& directory) const {
    const Result<> probed = probe_directory(disk, directory);
    return probed || !is_missing(probed.error());
  }

  // It fails while the node runs.
  Result<DataDirectories> lock(const std::vector<std::string>& paths) const {
    return DataDirectories::open(disk, paths, settings.id, random);
  }
};

}  // namespace paceline
