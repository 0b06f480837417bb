#pragma once

#include "replication/epoch_history.h"
#include "replication/producer_table.h"
#include "replication/transaction_index.h"
#include "storage/compaction_state.h"
#include "storage/epoch_markers.h"
#include "storage/log_damage.h"
#include "storage/segment.h"

namespace paceline {

// What a log is made of, as rebuilt from its directory.
struct LogContents {
  std::vector<std::unique_ptr<Segment>> segments;  // Never empty, and without gaps.
  EpochHistory epochs;
  EpochMarkers epoch_markers;
  ProducerTable producers;
  TransactionIndex transactions;
  std::vector<Offset> checkpoints;  // Those on disk, in rising order.
  Offset flushed_end{};
  std::uint64_t bytes_since_checkpoint = 0;
  std::vector<std::string> repairs;  // What had to be thrown away, and why.
  // Retention has deleted nothing from there on, so a first segment that is missing has been lost.
  std::optional<Offset> start_marker;
  std::optional<Offset> marked_end;  // If there is a mark, it says no more than this was flushed.
  LogDamage damage;
  CompactionState compaction;
  std::optional<Offset> unread_from;  // Damage hid batches from `producers`, none before this.
  std::uint64_t producers_evicted = 0;
};

struct RecoveryOptions {
  std::size_t index_interval;
  std::size_t most_producers;
  Timestamp now;
};

// Starts from the newest checkpoint and checks every batch after it. A bad batch that is known to
// have been flushed is damage, and stays for repair. Any other is a torn write, and ends the log.
// It creates whatever a new log needs.
Result<LogContents> recover_log(FileCache& files, const LogLocation& location,
                                const RecoveryOptions& options);

// A second try could report success for what the first has dropped, so any failure of the sync
// itself counts as the disk's.
Result<> sync_names(Disk& disk, const std::string& directory);

Result<std::unique_ptr<Segment>> create_segment(FileCache& files, const LogLocation& location,
                                                Offset base);

}  // namespace paceline
