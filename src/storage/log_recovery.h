#pragma once

#include "replication/epoch_history.h"
#include "replication/producer_table.h"
#include "storage/segment.h"

namespace paceline {

// What a log is made of, as rebuilt from its directory.
struct LogContents {
  std::vector<std::unique_ptr<Segment>> segments;  // Never empty, and without gaps.
  EpochHistory epochs;
  ProducerTable producers;
  std::vector<Offset> checkpoints;  // Those on disk, in rising order.
  Offset flushed_end{};
  std::uint64_t bytes_since_checkpoint = 0;
  std::vector<std::string> repairs;  // What had to be thrown away, and why.
};

// Starts from the newest checkpoint that agrees with the files, checks every batch after it, and
// cuts the log at the first that is torn. It creates whatever a new log needs.
Result<LogContents> recover_log(FileCache& files, const LogLocation& location,
                                std::size_t index_interval, Timestamp now);

Result<std::unique_ptr<Segment>> create_segment(FileCache& files, const LogLocation& location,
                                                Offset base);

}  // namespace paceline
