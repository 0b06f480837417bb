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

RecentBatch remember(const BatchHeader& batch) {
  return {batch.base_sequence, batch.last_offset_delta, batch.base_offset, batch.max_timestamp};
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
                                                           bool cannot_be_forgotten) const {
  if (!batch.has_sequence()) return std::nullopt;
  const ProducerEntry* known = find_in(producers_, batch.producer);
  if (known == nullptr) {
    // If we may have forgotten this producer, any sequence must do. If not, its first batch was
    // refused, and taking this one would shut that one out for good.
    if (cannot_be_forgotten && batch.base_sequence != 0) return out_of_order(batch, 0);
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
  if (!batch.has_sequence()) return;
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
  // Left to itself, the vector would grow to eight.
  if (entry.batches.size() == 1) entry.batches.reserve(batches_remembered);
  entry.batches.push_back(remember(batch));
}

void ProducerTable::note_repaired_batch(const BatchHeader& batch, Timestamp now) {
  if (!batch.has_sequence()) return;
  ProducerEntry& entry = producers_[batch.producer];
  auto& batches = entry.batches;
  if (batches.empty() ||
      (entry.epoch != batch.producer_epoch && batches.back().base_offset < batch.base_offset)) {
    entry = {.id = batch.producer, .epoch = batch.producer_epoch, .last_write = now};
  }
  const auto place =
      std::ranges::lower_bound(batches, batch.base_offset, {}, &RecentBatch::base_offset);
  if (place != batches.end() && place->base_offset == batch.base_offset) return;
  if (entry.epoch == batch.producer_epoch) batches.insert(place, remember(batch));
  if (batches.size() > batches_remembered) batches.erase(batches.begin());
  // The steps to undo were recorded without it.
  settle(Offset{INT64_MAX});
  undo_start_ = std::max(undo_start_, batch.base_offset + 1);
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

void ProducerTable::expire(Timestamp now, std::int64_t max_idle_millis, const Spared& spared) {
  std::erase_if(producers_, [&](const auto& producer) {
    return older_than(producer.second.last_write, now, max_idle_millis) &&
           !spared.contains(producer.first);
  });
}

std::size_t ProducerTable::evict_down_to(std::size_t count, const Spared& spared) {
  if (producers_.size() <= count) return 0;
  reached(Mark::producer_evicted);
  const auto last_offset = [](const auto& producer) {
    return producer.second.batches.back().base_offset;
  };
  std::vector<Offset> offsets;
  offsets.reserve(producers_.size());
  std::ranges::transform(producers_, std::back_inserter(offsets), last_offset);
  const auto newest_evicted = offsets.end() - static_cast<std::ptrdiff_t>(count) - 1;
  std::ranges::nth_element(offsets, newest_evicted);
  return std::erase_if(producers_, [&](const auto& producer) {
    return last_offset(producer) <= *newest_evicted && !spared.contains(producer.first);
  });
}

}  // namespace paceline
