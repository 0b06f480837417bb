#pragma once

#include "io/disk.h"
#include "storage/file_names.h"

namespace paceline {

// Gives the directory a name that no broker adopts or deletes, and returns its new path.
inline Result<std::string> set_aside_log(Disk& disk, const LogLocation& location) {
  for (int attempt = 1;; ++attempt) {
    std::string path = fmt::format("{}/{}.{}.stray.{}", location.root,
                                   location.id.topic.to_string(), location.id.index, attempt);
    if (disk.list(path)) continue;
    TRY(disk.rename(location.directory(), path));
    return path;
  }
}

}  // namespace paceline
