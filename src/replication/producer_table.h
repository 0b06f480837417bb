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

  // What one entry takes at most, with its node and its batches.
  static constexpr std::size_t bytes_per_producer = 256;

  ProducerTable() = default;
  explicit ProducerTable(const std::vector<ProducerEntry>& entries);

  std::vector<ProducerEntry> entries() const;
  std::size_t size() const { return producers_.size(); }

  // For a leader: the earlier copy if the batch is a retry, and nothing if it is the next to write.
  // `cannot_be_forgotten` says that if the table lacks this producer, it has never written here.
  Refusable<std::optional<RecentBatch>> check(const BatchHeader& batch,
                                              bool cannot_be_forgotten) const;

  void note_batch(const BatchHeader& batch, Timestamp now);

  // A batch from within the log, which could not be read when the table was built.
  void note_repaired_batch(const BatchHeader& batch, Timestamp now);

  // Takes back the batches from `log_end` on. False if they go further back than the table can
  // undo, in which case it must be rebuilt from the log.
  [[nodiscard]] bool rewind(Offset log_end);

  // Batches below `offset` are committed, so there will be no call to undo them.
  void settle(Offset offset);

  // Producers in the middle of a transaction.
  using Spared = std::map<ProducerId, OpenTransaction>;
  void expire(Timestamp now, std::int64_t max_idle_millis, const Spared& spared = {});

  // Forgets the producers whose last batches are oldest, and returns how many.
  std::size_t evict_down_to(std::size_t count, const Spared& spared = {});

  // The same if there are more than `limit`, with room to spare so that it need not be done often.
  std::size_t keep_within(std::size_t limit) {
    return size() > limit ? evict_down_to(limit - (limit / 8)) : 0;
  }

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
