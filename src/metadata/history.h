#pragma once

#include <functional>
#include <memory>

#include "base/persistent_map.h"
#include "metadata/records.h"

namespace paceline {

// The latest changes of leaders and ISRs. It is part of the metadata, so every node has it and no
// failover loses it. Copies are cheap and independent.
class History {
 public:
  // The first keeps one flapping partition from pushing out all the others.
  static constexpr std::size_t most_per_partition = 32;
  static constexpr std::size_t most_events = 50'000;

  const HistoryTotals& totals() const { return *totals_; }
  std::size_t size() const { return events_.size(); }
  // Both go from the oldest to the newest.
  void for_each(const std::function<void(const HistoryEvent&)>& visit) const {
    events_.for_each(visit);
  }
  std::vector<const HistoryEvent*> of(PartitionId partition) const;

  void apply(const MetadataDelta& delta);
  void forget(PartitionId partition);

 private:
  void add(const HistoryEvent& event);
  void forget_oldest(PartitionId partition);

  PersistentMap<std::int64_t, HistoryEvent> events_;
  PersistentMap<PartitionId, std::vector<std::int64_t>> serials_;
  std::shared_ptr<const HistoryTotals> totals_ = std::make_shared<const HistoryTotals>();
};

// Those that left the ISR although they are still replicas.
std::vector<NodeId> evicted_by(const HistoryEvent& event);

}  // namespace paceline
