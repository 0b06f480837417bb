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

void Draft::remove_topic(Uuid id) {
  delta_.removed_topics.push_back(id);
  preview({.removed_topics = {id}});
}

void Draft::remove_broker(NodeId id) {
  delta_.removed_brokers.push_back(id);
  preview({.removed_brokers = {id}});
}

}  // namespace paceline
