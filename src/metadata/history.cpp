#include "metadata/history.h"

#include "base/ranges.h"

namespace paceline {
namespace {

void tally(HistoryTotals& totals, const HistoryEvent& event) {
  totals.last_serial = event.serial;
  if (!evicted_by(event).empty()) {
    const std::size_t cause = static_cast<std::uint8_t>(event.cause);
    totals.shrinks.resize(std::max(totals.shrinks.size(), cause + 1));
    ++totals.shrinks[cause];
  }
  if (!without(event.isr, event.old_isr).empty()) ++totals.expansions;
  if (event.leader && event.leader != event.old_leader) ++totals.elections;
  if (event.cause == ChangeCause::unclean_election) ++totals.unclean_elections;
  if (event.cause == ChangeCause::best_log_election) ++totals.best_log_elections;
}

}  // namespace

std::vector<NodeId> evicted_by(const HistoryEvent& event) {
  return without(without(event.old_isr, event.isr), event.removed);
}

std::vector<const HistoryEvent*> History::of(PartitionId partition) const {
  std::vector<const HistoryEvent*> events;
  if (const auto* serials = serials_.find(partition)) {
    for (const std::int64_t serial : *serials) events.push_back(events_.find(serial));
  }
  return events;
}

void History::apply(const MetadataDelta& delta) {
  if (delta.events.empty() && !delta.history_totals) return;
  HistoryTotals totals = *totals_;
  for (const HistoryEvent& event : delta.events) {
    if (events_.find(event.serial) != nullptr) continue;
    add(event);
    tally(totals, event);
  }
  totals_ = std::make_shared<const HistoryTotals>(delta.history_totals.value_or(totals));
}

void History::add(const HistoryEvent& event) {
  const auto* known = serials_.find(event.partition);
  std::vector<std::int64_t> serials = known != nullptr ? *known : std::vector<std::int64_t>{};
  serials.push_back(event.serial);
  const bool has_too_many = serials.size() > most_per_partition;
  serials_.set(event.partition, std::move(serials));
  events_.set(event.serial, event);
  if (has_too_many) forget_oldest(event.partition);
  if (events_.size() > most_events) forget_oldest(events_.first()->partition);
}

void History::forget_oldest(PartitionId partition) {
  std::vector<std::int64_t> serials = *serials_.find(partition);
  events_.erase(serials.front());
  serials.erase(serials.begin());
  serials.empty() ? serials_.erase(partition) : serials_.set(partition, std::move(serials));
}

void History::forget(PartitionId partition) {
  while (serials_.find(partition) != nullptr) forget_oldest(partition);
}

}  // namespace paceline
