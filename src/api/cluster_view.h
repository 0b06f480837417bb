#pragma once

#include "metadata/image.h"
#include "protocol/leader_hint.h"

// The metadata, in the terms that clients are given it.

namespace paceline {

// Kafka's bit for each operation that applies to the resource. ACLs may clear some.
inline constexpr std::int32_t all_topic_operations = 0b0'1101'1111'1000;
inline constexpr std::int32_t all_cluster_operations = 0b1'1111'1010'0000;
inline constexpr std::int32_t all_group_operations = 0b0'1101'0100'1000;

std::optional<BrokerAddress> address_of(const BrokerRecord& broker, std::string_view listener);

// Clients send admin requests there. Any broker passes them on, so any will do if the active
// controller is not one.
std::optional<NodeId> controller_for_clients(const Image& image);

// Those that are not fenced, or all if every one is. Given an empty list, librdkafka drops every
// broker that it knows, and never asks again.
std::vector<BrokerAddress> brokers_for_clients(const Image& image, std::string_view listener);

std::vector<NodeId> offline_replicas(const Image& image, const PartitionRecord& record);

// Adds the leader's address to `addresses`, once.
LeaderHint hint_leader(const Image& image, PartitionId partition, std::string_view listener,
                       std::vector<BrokerAddress>& addresses);

// A sound, in-sync follower in the client's rack, unless the leader is there too.
std::optional<NodeId> nearer_replica(const Image& image, PartitionId partition,
                                     const std::string& rack);

}  // namespace paceline
