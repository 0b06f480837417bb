#pragma once

#include "io/disk.h"
#include "protocol/batch.h"
#include "storage/file_names.h"
#include "storage/files.h"
#include "storage/index_file.h"

namespace paceline {

// The file that compaction is writing. Offsets stay without gaps, so that everything else that
// reads a log can still tell damage from removal: each run of dropped batches becomes one empty
// batch.
class SegmentDraft {
 public:
  static Result<SegmentDraft> create(Disk& disk, const LogLocation& location,
                                     const SegmentSummary& first, std::size_t index_interval);

  Result<> keep(const Batch& batch);
  Result<> drop(const BatchHeader& batch);

  // Writes the rest, and says what the file holds.
  Result<SegmentSummary> close();

  // Afterwards: adds the index, and syncs both. It syncs the directory too, since the swap relies
  // on the name of the checkpoint that the pass was planned with.
  Result<SegmentSummary> make_durable(Disk& disk, const LogLocation& location);

 private:
  Result<> close_gap();
  Result<> add(const Batch& batch);
  Result<> write_buffer();

  std::shared_ptr<File> file_;
  SegmentSummary summary_;
  std::size_t index_interval_ = 0;
  std::vector<Boundary> index_;
  std::string buffer_;
  Offset gap_end_{};  // Above the summary's end while a gap is open.
  LeaderEpoch gap_epoch_{};
};

}  // namespace paceline
