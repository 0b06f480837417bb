#pragma once

#include <map>

#include "protocol/batch.h"
#include "replication/log_state.h"

namespace paceline {

// The recent batches of each idempotent producer in one log. It is derived from the log alone, on
// followers too, so a new leader recognises retries without any rebuild.
class ProducerTable {
 public:
  // As many as a producer may have in flight.
  static constexpr std::size_t batches_remembered = 5;

  ProducerTable() = default;
  explicit ProducerTable(const std::vector<ProducerEntry>& entries);

  std::vector<ProducerEntry> entries() const;
  std::size_t size() const { return producers_.size(); }

  // For a leader: the earlier copy if the batch is a retry, and nothing if it is the next to write.
  Refusable<std::optional<RecentBatch>> check(const BatchHeader& batch,
                                              bool log_never_written) const;

  void note_batch(const BatchHeader& batch, Timestamp now);

  // Takes back the batches from `log_end` on. False if they go further back than the table can
  // undo, in which case it must be rebuilt from the log.
  [[nodiscard]] bool rewind(Offset log_end);

  // Batches below `offset` are committed, so there will be no call to undo them.
  void settle(Offset offset);

  void expire(Timestamp now, std::int64_t max_idle_millis);

 private:
  // Enough to restore the entry that one batch changed.
  struct Undo {
    Offset base_offset;
    ProducerId producer;
    std::optional<RecentBatch> pushed_out;
    std::optional<ProducerEntry> replaced;  // Only when the epoch changed.
  };

  void undo(const Undo& step);

  std::map<ProducerId, ProducerEntry> producers_;
  std::vector<Undo> undo_;
  Offset undo_start_{};  // Every idempotent batch from here on is in `undo_`.
};

}  // namespace paceline
