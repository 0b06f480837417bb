#pragma once

#include <map>
#include <string>

#include "admin/cluster_status.h"

namespace paceline {

enum class PartitionState : std::uint8_t { healthy, under_replicated, under_min_isr, offline };

PartitionState state_of(const PartitionRecord& record);
// Those that are not healthy, the worst first.
std::vector<const PartitionRecord*> troubled_among(std::vector<const PartitionRecord*> records);

std::string_view name_of(PartitionState state);
std::string_view name_of(BrokerState state);
std::string_view name_of(BrokerHealth health);
std::string_view name_of(ReplicaCondition condition);

// As in Kafka, an offline partition counts as nothing else, and the other counts overlap.
struct PartitionTally {
  std::int64_t total = 0;
  std::int64_t under_replicated = 0;
  std::int64_t at_min_isr = 0;
  std::int64_t under_min_isr = 0;
  std::int64_t offline = 0;
  std::int64_t moving = 0;

  void add(const PartitionRecord& record);
};

struct BrokerLoad {
  std::int64_t replicas = 0;
  std::int64_t out_of_sync = 0;    // Not counting replicas that are being added.
  std::int64_t not_preferred = 0;  // Partitions that it leads in place of another.
  PartitionTally led;
};

struct ClusterHealth {
  enum class Grade : std::uint8_t { healthy, degraded, critical };

  Grade grade = Grade::healthy;
  std::string summary;
  PartitionTally partitions;
  std::map<NodeId, BrokerLoad> brokers;  // Every registered one.
};

std::string_view name_of(ClusterHealth::Grade grade);
ClusterHealth health_of(const ClusterStatus& status);

// Why a broker that has just started should not count as ready yet, if there is a reason.
std::optional<std::string> still_catching_up(const Image& image, NodeId broker);

}  // namespace paceline
