#include "node/log_changes.h"

#include "metadata/describe_change.h"

namespace paceline {
namespace {

// One dead broker can change thousands of partitions, all for the same reason.
constexpr std::size_t most_routine_lines = 50;

void log_broker(Logger& logger, const BrokerRecord* old, const BrokerRecord& broker) {
  const NodeId id = broker.description.id;
  if (old == nullptr || old->epoch != broker.epoch) {
    logger.info("broker {} registered at {} (broker epoch {})", id,
                peer_endpoint_of(broker).to_string(), broker.epoch);
  } else if (old->health != broker.health) {
    constexpr std::array healths{
        "healthy again", "on probation: leadership will not return to it for a while", "stalled"};
    logger.info("broker {} is {}", id, healths.at(static_cast<std::size_t>(broker.health)));
  } else if (old->state == broker.state) {
    return;
  } else if (broker.state == BrokerState::fenced) {
    logger.info("broker {} is fenced", id);
  } else {
    logger.info("broker {} is {}", id,
                broker.state == BrokerState::active ? "active" : "shutting down");
  }
}

}  // namespace

void log_changes(Logger& logger, const Image& before, const Image& after,
                 const MetadataDelta& delta) {
  for (const BrokerRecord& broker : delta.brokers)
    log_broker(logger, before.find_broker(broker.description.id), broker);
  for (const NodeId id : delta.removed_brokers) logger.info("broker {} is unregistered", id);
  for (const Uuid id : delta.removed_topics)
    logger.info("deleted topic {}", before.find_topic(id)->name);
  for (const TopicRecord& topic : delta.topics) {
    if (before.find_topic(topic.id) == nullptr)
      logger.info("created topic {} with {} partitions", topic.name, topic.partition_count);
  }
  // A partition can change more than once in a delta, and each step has its own cause.
  std::map<PartitionId, const PartitionRecord*> latest;
  std::size_t routine = 0;
  for (const PartitionRecord& record : delta.partitions) {
    const PartitionRecord* old = std::exchange(latest[record.id], &record);
    if (old == nullptr) old = before.find_partition(record.id);
    if (old == nullptr) continue;
    // Possible loss is always reported.
    if (record.cause == ChangeCause::unclean_election ||
        record.cause == ChangeCause::best_log_election) {
      logger.warn("{}: {}", after.name_of(record.id), describe_change(*old, record));
    } else if (++routine <= most_routine_lines) {
      logger.info("{}: {}", after.name_of(record.id), describe_change(*old, record));
    }
  }
  if (routine > most_routine_lines)
    logger.info("and {} more changes to partitions", routine - most_routine_lines);
}

}  // namespace paceline
