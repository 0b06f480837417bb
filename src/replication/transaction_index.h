#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "protocol/batch.h"
#include "replication/log_state.h"

namespace paceline {

// The open and the aborted transactions of one log. Like the table of producers, it is derived from
// the log alone, on followers too.
class TransactionIndex {
 public:
  TransactionIndex() = default;
  explicit TransactionIndex(const TransactionSnapshot& snapshot);
  TransactionSnapshot snapshot() const;

  // Whether the log is known to have held any transaction.
  bool is_used() const { return is_used_; }
  // Null also while part of the log is unread.
  const OpenTransaction* find_open(ProducerId producer) const;
  const std::map<ProducerId, OpenTransaction>& open() const { return open_; }
  std::size_t aborted_count() const { return aborted_.size(); }

  // Where the oldest transaction starts that has no committed marker, or else `committed`.
  Offset stable_end(Offset committed) const;
  // Those that may have records in the range, which must lie below the stable end.
  std::vector<AbortedTransaction> aborted_between(Offset from, Offset to) const;

  // A batch at the log's end.
  void note_batch(const Batch& batch, Timestamp now);
  // Markers below `committed` will stay.
  void settle(Offset committed);
  // Takes back the batches from `log_end` on. False if that reopens a transaction which has been
  // settled, in which case the index must be built again.
  [[nodiscard]] bool rewind(Offset log_end);
  // No record of an aborted transaction is left below that offset.
  void forget_aborted_before(Offset offset);

  // Batches only make sense in order: a marker that is missed would join two transactions into one.
  // So past a stretch that could not be read, the index stands still until it has been caught up.
  std::optional<Offset> unread_from() const { return unread_from_; }
  void pause_at(Offset offset) { unread_from_ = std::min(offset, unread_from_.value_or(offset)); }
  void note_sighting(const BatchHeader& batch) { is_used_ |= batch.is_transactional(); }
  // The batch at `unread_from`.
  void catch_up_with(const Batch& batch, Timestamp now);
  void resume() { unread_from_.reset(); }
  // Forgets every transaction, to be caught up from there.
  void start_over_at(Offset offset);

 private:
  void take_in(const Batch& batch, Timestamp now);

  std::map<ProducerId, OpenTransaction> open_;
  std::vector<EndedTransaction> unsettled_;  // In the order of their markers.
  std::vector<AbortedTransaction> aborted_;  // Likewise.
  std::set<Offset> undecided_starts_;        // Of the open and the unsettled.
  Offset settled_end_{};
  std::optional<Offset> unread_from_;
  bool is_used_ = false;
};

}  // namespace paceline
