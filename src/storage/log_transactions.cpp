// The part of Log that keeps its index of transactions true to its files.

#include <ranges>

#include "base/marks.h"
#include "base/ranges.h"
#include "storage/log.h"
#include "storage/sealed_file.h"

namespace paceline {

Offset Log::stable_end() const {
  const TransactionIndex& index = contents_.transactions;
  // Damage must not hold up the readers of a log that has never seen a transaction.
  if (!index.is_used() && !can_catch_up_transactions()) return committed_;
  return std::min(committed_, std::max(index.stable_end(committed_), visible_start()));
}

// From the newest checkpoint, which lies at or below the log's end by now.
void Log::reload_transactions() {
  TransactionIndex& index = contents_.transactions;
  index.start_over_at(start());
  for (const Offset name : std::views::reverse(contents_.checkpoints)) {
    auto checkpoint = read_sealed<LogCheckpoint>(disk(), location_.file(name, checkpoint_suffix));
    if (!checkpoint) continue;
    checkpoint->transactions.is_used = true;
    index = TransactionIndex(checkpoint->transactions);
    index.pause_at(checkpoint->end);
    break;
  }
  fit_transactions_to_files();
}

// Retention and compaction may have been at work since the checkpoint.
void Log::fit_transactions_to_files() {
  TransactionIndex& index = contents_.transactions;
  // The markers of the transactions that it takes for open may be gone.
  if (index.unread_from() && index.unread_from() < compaction().rewritten_end)
    index.start_over_at(start());
  index.forget_aborted_before(std::max(start(), compaction().clean_end));
}

bool Log::can_catch_up_transactions() const {
  const auto unread = contents_.transactions.unread_from();
  if (!unread || !staged_.empty()) return false;
  const Offset from = std::max(*unread, start());
  const SegmentDamage* damage = find_in(contents_.damage, segment_at(from).base());
  const auto is_in_the_way = [&](const Hole& hole) {
    return hole.from.offset <= from && from < hole.to.offset;
  };
  return from >= end() || damage == nullptr ||
         (!damage->awaits_survey && std::ranges::none_of(damage->holes, is_in_the_way));
}

Result<> Log::catch_up_transactions(Timestamp now) {
  constexpr std::size_t bytes_per_step = 4 * mib;
  TransactionIndex& index = contents_.transactions;
  if (!can_catch_up_transactions()) return {};
  // Retention has taken what was unread, and perhaps markers with it.
  if (index.unread_from() < start()) index.start_over_at(start());
  if (const Offset from = *index.unread_from(); from < end()) {
    reached(Mark::transactions_read_again);
    segment_at(from).save_index();
    const SegmentFiles segment = files_at(from);
    const auto file = TRY(disk().open(segment.log_path, OpenMode::or_create));
    const Boundary first = TRY(find_by_offset(disk(), segment, from)).start;
    for (BatchCursor cursor = segment.cursor(*file, first, 256 * kib);
         !cursor.at_end() && cursor.here().position - first.position < bytes_per_step;) {
      const auto batch = cursor.checked_batch();
      if (!batch && !is_unreadable(batch.error())) return std::unexpected(batch.error());
      if (!batch) {
        suspect_damage(*index.unread_from());
        break;
      }
      index.catch_up_with(*batch, now);
      cursor.skip(batch->header);
    }
  }
  if (index.unread_from() >= end()) index.resume();
  index.settle(committed_);
  index.forget_aborted_before(compaction().clean_end);
  return {};
}

}  // namespace paceline
