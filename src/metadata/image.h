#pragma once

#include "base/endpoint.h"
#include "base/persistent_map.h"
#include "config/setting_layers.h"
#include "metadata/access.h"
#include "metadata/history.h"
#include "metadata/records.h"

namespace paceline {

// Levels of record and file formats. A cluster stays at the first until it needs more, so that an
// upgrade can be rolled back until then.
inline constexpr std::int16_t first_format_level = 1;
inline constexpr std::int16_t transactions_format_level = 2;
inline constexpr std::int16_t supported_format_level = transactions_format_level;

struct Topic {
  Uuid id;
  std::string name;
  std::int32_t partition_count = 0;
  Properties settings;

  TopicRecord record() const;
};

// The cluster's metadata at one point of the controllers' log. Copies are cheap and independent.
class Image {
 public:
  Image();

  MetadataIndex index() const { return index_; }
  const ClusterRecord& cluster() const { return cluster_->record; }
  const Properties& cluster_settings() const { return cluster_->settings; }

  const BrokerRecord* find_broker(NodeId id) const { return brokers_.find(id); }
  const Topic* find_topic(std::string_view name) const;
  // One whose name is the same once dots and underscores are taken as equal.
  const Topic* find_lookalike(std::string_view name) const;
  const Topic* find_topic(Uuid id) const { return topics_.find(id); }
  const PartitionRecord* find_partition(PartitionId id) const { return partitions_.find(id); }
  const PartitionRecord& partition(const Topic& topic, std::int32_t index) const;

  bool is_active(NodeId id) const;
  bool is_online(NodeId id) const;   // Active, or stopping but still answering.
  bool is_drained(NodeId id) const;  // Retiring brokers are too.
  bool is_retiring(NodeId id) const;
  const Access& access() const { return access_; }
  const History& history() const { return history_; }
  // Of the latest operation.
  const std::vector<PlannedMove>& planned_moves() const { return *planned_moves_; }
  std::size_t broker_count() const { return brokers_.size(); }
  std::size_t partition_count() const { return partitions_.size(); }

  // In order of id, of name and of id.
  void for_each_broker(const std::function<void(const BrokerRecord&)>& visit) const;
  void for_each_topic(const std::function<void(const Topic&)>& visit) const;
  void for_each_partition(const std::function<void(const PartitionRecord&)>& visit) const;

  // These point into the image and `file`.
  SettingLayers cluster_layers() const;
  SettingLayers broker_layers(NodeId broker, const Properties& file) const;
  SettingLayers topic_layers(const Topic& topic) const {
    return topic_layers(topic, cluster_layers());
  }
  SettingLayers topic_layers(const Topic& topic, SettingLayers defaults) const;

  // Such as "orders-3".
  std::string name_of(PartitionId id) const;

  void apply(const MetadataDelta& delta, MetadataIndex index);
  MetadataDelta snapshot() const;

 private:
  struct Cluster {
    ClusterRecord record;
    Properties settings;
    Properties agreed_settings;
    std::map<NodeId, Properties> broker_settings;
  };

  void remove_topic(Uuid id);

  MetadataIndex index_{};
  std::shared_ptr<const Cluster> cluster_;
  PersistentMap<NodeId, BrokerRecord> brokers_;
  PersistentMap<Uuid, Topic> topics_;
  PersistentMap<std::string, Uuid> topic_ids_;
  PersistentMap<std::string, Uuid> folded_names_;
  PersistentMap<PartitionId, PartitionRecord> partitions_;
  History history_;
  Access access_;
  std::shared_ptr<const std::vector<PlannedMove>> planned_moves_;
};

// An image, and what is new in it. No delta means that anything may be.
struct ImageUpdate {
  Image image;
  std::shared_ptr<const MetadataDelta> delta;
};

inline bool is_being_reassigned(const PartitionRecord& record) {
  return !record.adding.empty() || !record.removing.empty();
}

// Replicas that are being added do not count yet.
inline std::size_t replication_factor_of(const PartitionRecord& record) {
  return record.replicas.size() - record.adding.size();
}

Properties to_properties(const std::vector<Property>& list);
std::vector<Property> to_list(const Properties& properties);

std::optional<Endpoint> endpoint_of(const BrokerRecord& broker, std::string_view listener);
Endpoint peer_endpoint_of(const BrokerRecord& broker);

// Null until transactions are first used. An earlier release let anyone take its name.
const Topic* find_transactions_topic(const Image& image);
// Only brokers write to it.
bool is_internal(const Image& image, const Topic& topic);
// Why __transaction_state cannot be created.
Result<> check_ready_for_transactions(const Image& image);

}  // namespace paceline
