#pragma once

#include "base/time.h"
#include "storage/file_names.h"

namespace paceline {

// What compaction has done to a log. It is kept in the name of an empty file.
struct CompactionState {
  // No record is superseded by another that lies below this.
  Offset clean_end{};

  // Batches below this may differ from those of other replicas, and segments from what a checkpoint
  // says of them.
  Offset rewritten_end{};

  // Tombstones below this may be gone, and so are all the records that they deleted. It can lie
  // past the end of a log that is being copied.
  Offset purged_end{};

  Timestamp next_purge = no_timestamp;  // When the first tombstone that was kept is due to go.

  static std::optional<CompactionState> from_name(std::string_view name);
  std::string path(const LogLocation& location) const;

  friend bool operator==(const CompactionState&, const CompactionState&) = default;
};

}  // namespace paceline
