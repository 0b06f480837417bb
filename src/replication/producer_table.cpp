#include "replication/producer_table.h"

#include "base/marks.h"
#include "base/ranges.h"

namespace paceline {
namespace {

// Uncommitted batches pile up without limit while the high watermark is frozen.
constexpr std::size_t most_undo_steps = 4096;

std::unexpected<Refusal> out_of_order(const BatchHeader& batch, std::int32_t expected) {
  return refuse(ErrorCode::out_of_order_sequence_number,
                "Producer {} sent sequence {}, but the next one is {}.", batch.producer,
                batch.base_sequence, expected);
}

}  // namespace

ProducerTable::ProducerTable(const std::vector<ProducerEntry>& entries) {
  for (const ProducerEntry& entry : entries) {
    if (entry.batches.empty()) continue;
    producers_[entry.id] = entry;
    undo_start_ = std::max(undo_start_, entry.batches.back().base_offset + 1);
  }
}

std::vector<ProducerEntry> ProducerTable::entries() const {
  std::vector<ProducerEntry> all;
  all.reserve(producers_.size());
  for (const auto& [id, entry] : producers_) all.push_back(entry);
  return all;
}

Refusable<std::optional<RecentBatch>> ProducerTable::check(const BatchHeader& batch,
                                                           bool log_never_written) const {
  if (!batch.is_idempotent()) return std::nullopt;
  const ProducerEntry* known = find_in(producers_, batch.producer);
  if (known == nullptr) {
    // We may have forgotten this producer, so any sequence must do. In an empty log we cannot have:
    // its first batch was refused, and taking this one would shut that one out for good.
    if (log_never_written && batch.base_sequence != 0) return out_of_order(batch, 0);
    return std::nullopt;
  }
  if (batch.producer_epoch < known->epoch) {
    return refuse(ErrorCode::invalid_producer_epoch,
                  "Producer {} sent epoch {}, but is at epoch {}.", batch.producer,
                  batch.producer_epoch, known->epoch);
  }
  std::int32_t expected = 0;
  if (batch.producer_epoch == known->epoch) {
    for (const RecentBatch& recent : known->batches) {
      if (recent.first_sequence == batch.base_sequence &&
          recent.last_offset_delta == batch.last_offset_delta) {
        reached(Mark::duplicate_batch_recognised);
        return recent;
      }
    }
    const RecentBatch& last = known->batches.back();
    expected = add_to_sequence(add_to_sequence(last.first_sequence, last.last_offset_delta), 1);
  }
  if (batch.base_sequence != expected) return out_of_order(batch, expected);
  return std::nullopt;
}

void ProducerTable::note_batch(const BatchHeader& batch, Timestamp now) {
  if (!batch.is_idempotent()) return;
  if (undo_.size() == most_undo_steps) settle(undo_[most_undo_steps / 2].base_offset);
  Undo& step = undo_.emplace_back(Undo{batch.base_offset, batch.producer});
  ProducerEntry& entry = producers_[batch.producer];
  if (entry.batches.empty() || entry.epoch != batch.producer_epoch) {
    if (!entry.batches.empty()) step.replaced = std::move(entry);
    entry = {.id = batch.producer, .epoch = batch.producer_epoch};
  } else if (entry.batches.size() >= batches_remembered) {
    step.pushed_out = entry.batches.front();
    entry.batches.erase(entry.batches.begin());
  }
  entry.last_write = now;
  entry.batches.push_back(
      {batch.base_sequence, batch.last_offset_delta, batch.base_offset, batch.max_timestamp});
}

bool ProducerTable::rewind(Offset log_end) {
  if (log_end < undo_start_) return false;
  for (; !undo_.empty() && undo_.back().base_offset >= log_end; undo_.pop_back())
    undo(undo_.back());
  return true;
}

void ProducerTable::undo(const Undo& step) {
  ProducerEntry* entry = find_in(producers_, step.producer);
  if (entry == nullptr) return;  // It has expired since.
  entry->batches.pop_back();
  if (step.pushed_out) entry->batches.insert(entry->batches.begin(), *step.pushed_out);
  if (step.replaced) *entry = *step.replaced;
  if (entry->batches.empty()) producers_.erase(step.producer);
}

void ProducerTable::settle(Offset offset) {
  const auto kept = std::ranges::lower_bound(undo_, offset, {}, &Undo::base_offset);
  if (kept == undo_.begin()) return;
  undo_start_ = std::prev(kept)->base_offset + 1;
  undo_.erase(undo_.begin(), kept);
}

void ProducerTable::expire(Timestamp now, std::int64_t max_idle_millis) {
  std::erase_if(producers_, [&](const auto& producer) {
    return older_than(producer.second.last_write, now, max_idle_millis);
  });
}

}  // namespace paceline
