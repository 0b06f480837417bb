#include "controller/draft.h"

namespace paceline {

void Draft::put(const ClusterRecord& record) {
  delta_.cluster = record;
  preview({.cluster = record});
}

void Draft::put(const BrokerRecord& record) {
  delta_.brokers.push_back(record);
  preview({.brokers = {record}});
}

void Draft::put(const TopicRecord& record) {
  delta_.topics.push_back(record);
  preview({.topics = {record}});
}

void Draft::put(const PartitionRecord& record) {
  delta_.partitions.push_back(record);
  preview({.partitions = {record}});
}

void Draft::put(const std::vector<PlannedMove>& moves) {
  delta_.planned_moves = moves;
  preview({.planned_moves = moves});
}

void Draft::put(const AccessDelta& change) {
  std::ranges::copy(change.acls, std::back_inserter(delta_.access.acls));
  std::ranges::copy(change.users, std::back_inserter(delta_.access.users));
  std::ranges::copy(change.quotas, std::back_inserter(delta_.access.quotas));
  preview({.access = change});
}

// It needs no preview, since no decision reads the history.
void Draft::put(HistoryEvent event) {
  event.serial = image_.history().totals().last_serial + std::ssize(delta_.events) + 1;
  event.time = time_;
  delta_.events.push_back(std::move(event));
}

void Draft::remove_topic(Uuid id) {
  delta_.removed_topics.push_back(id);
  preview({.removed_topics = {id}});
}

void Draft::remove_broker(NodeId id) {
  // Removals are applied first, so an earlier record of this draft would bring it back.
  std::erase_if(delta_.brokers,
                [&](const BrokerRecord& broker) { return broker.description.id == id; });
  delta_.removed_brokers.push_back(id);
  preview({.removed_brokers = {id}});
}

}  // namespace paceline
