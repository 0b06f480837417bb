#include "replication/transaction_index.h"

#include <algorithm>

#include "base/marks.h"
#include "base/ranges.h"
#include "protocol/marker.h"

namespace paceline {

TransactionIndex::TransactionIndex(const TransactionSnapshot& snapshot)
    : unsettled_(snapshot.unsettled),
      aborted_(snapshot.aborted),
      settled_end_(snapshot.settled_end),
      unread_from_(snapshot.unread_from),
      is_used_(snapshot.is_used) {
  for (const OpenTransaction& transaction : snapshot.open) {
    if (open_.emplace(transaction.producer, transaction).second)
      undecided_starts_.insert(transaction.first);
  }
  for (const EndedTransaction& ended : unsettled_)
    undecided_starts_.insert(ended.transaction.first);
}

TransactionSnapshot TransactionIndex::snapshot() const {
  TransactionSnapshot snapshot{{}, unsettled_, aborted_, settled_end_, unread_from_, is_used_};
  for (const auto& [producer, transaction] : open_) snapshot.open.push_back(transaction);
  return snapshot;
}

const OpenTransaction* TransactionIndex::find_open(ProducerId producer) const {
  return unread_from_ ? nullptr : find_in(open_, producer);
}

Offset TransactionIndex::stable_end(Offset committed) const {
  const Offset known_end = std::min(committed, unread_from_.value_or(committed));
  return undecided_starts_.empty() ? known_end : std::min(known_end, *undecided_starts_.begin());
}

std::vector<AbortedTransaction> TransactionIndex::aborted_between(Offset from, Offset to) const {
  std::vector<AbortedTransaction> found;
  for (auto next = std::ranges::lower_bound(aborted_, from, {}, &AbortedTransaction::marker);
       next != aborted_.end(); ++next) {
    if (next->first < to) found.push_back(*next);
    if (next->horizon >= to) break;
  }
  return found;
}

void TransactionIndex::note_batch(const Batch& batch, Timestamp now) {
  note_sighting(batch.header);
  if (!unread_from_) take_in(batch, now);
}

void TransactionIndex::catch_up_with(const Batch& batch, Timestamp now) {
  note_sighting(batch.header);
  take_in(batch, now);
  unread_from_ = batch.header.end_offset();
}

void TransactionIndex::take_in(const Batch& batch, Timestamp now) {
  const BatchHeader& header = batch.header;
  if (!header.is_transactional()) return;
  if (!header.is_marker()) {
    const auto [entry, is_new] = open_.try_emplace(
        header.producer, OpenTransaction{header.producer, {}, header.base_offset, now});
    entry->second.epoch = header.producer_epoch;
    if (is_new) undecided_starts_.insert(header.base_offset);
    return;
  }
  const auto marker = marker_in(batch);
  const auto ended = marker ? open_.extract(header.producer) : decltype(open_)::node_type{};
  if (!ended) return;
  unsettled_.push_back({ended.mapped(), header.base_offset});
  if (marker->ending == Ending::commit) return;
  auto other = undecided_starts_.begin();
  if (other != undecided_starts_.end() && *other == ended.mapped().first) ++other;
  aborted_.push_back({header.producer, ended.mapped().first, header.base_offset,
                      other != undecided_starts_.end() ? *other : header.end_offset()});
}

void TransactionIndex::settle(Offset committed) {
  auto next = unsettled_.begin();
  for (; next != unsettled_.end() && next->marker < committed; ++next) {
    undecided_starts_.erase(next->transaction.first);
    settled_end_ = next->marker + 1;
  }
  unsettled_.erase(unsettled_.begin(), next);
}

bool TransactionIndex::rewind(Offset log_end) {
  if (log_end < settled_end_) return false;
  if (unread_from_ >= log_end) resume();
  undecided_starts_.erase(undecided_starts_.lower_bound(log_end), undecided_starts_.end());
  std::erase_if(open_, [&](const auto& entry) { return entry.second.first >= log_end; });
  for (; !unsettled_.empty() && unsettled_.back().marker >= log_end; unsettled_.pop_back()) {
    const OpenTransaction& transaction = unsettled_.back().transaction;
    if (transaction.first >= log_end) continue;
    reached(Mark::transaction_reopened_by_truncation);
    open_[transaction.producer] = transaction;
  }
  while (!aborted_.empty() && aborted_.back().marker >= log_end) aborted_.pop_back();
  return true;
}

void TransactionIndex::forget_aborted_before(Offset offset) {
  aborted_.erase(aborted_.begin(),
                 std::ranges::lower_bound(aborted_, offset, {}, &AbortedTransaction::marker));
  if (aborted_.size() < aborted_.capacity() / 4) aborted_.shrink_to_fit();
}

void TransactionIndex::start_over_at(Offset offset) {
  *this = TransactionIndex({.unread_from = offset, .is_used = is_used_});
}

}  // namespace paceline
