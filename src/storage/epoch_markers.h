#pragma once

#include "io/disk.h"
#include "replication/epoch_history.h"
#include "storage/file_names.h"

namespace paceline {

// An empty file for each leader epoch in a log, named for where it starts. A batch's checksum
// leaves out its epoch, and one flipped bit there could make a short log outrank every other. Past
// the last checkpoint, these are the second witness.
class EpochMarkers {
 public:
  // Takes note of an entry of the log's directory, if it is a marker.
  void note_file(std::string_view name);

  // Before batches are written. Returns whether any name changed.
  Result<bool> align_with(const EpochHistory& epochs, Disk& disk, const LogLocation& location);

  // The epoch of the record just before that offset.
  std::optional<EpochStart> last_before(Offset offset) const;

  enum class Verdict : std::uint8_t {
    right,
    wrong,
    unmarked,  // A new epoch whose marker a power cut may have taken.
  };
  Verdict judge(EpochStart batch, std::optional<LeaderEpoch> previous) const;

 private:
  std::vector<EpochStart> markers_;  // In order of their starts.
};

}  // namespace paceline
