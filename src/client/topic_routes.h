#pragma once

#include "client/cluster_client.h"

namespace paceline {

struct LeaderRoute {
  Endpoint endpoint;
  std::optional<LeaderEpoch> epoch;
};

// Where one topic's partitions are led, as far as the client knows.
class TopicRoutes {
 public:
  // `on_update` is called after each attempt to refresh, whatever it brought.
  TopicRoutes(ClusterClient& cluster, std::string topic, bool auto_create, Task on_update);

  const std::string& topic() const { return topic_; }
  const Uuid& topic_id() const { return topic_id_; }

  // Zero until the topic has been seen.
  std::int32_t partition_count() const { return static_cast<std::int32_t>(leaders_.size()); }

  // Says why if there is no leader, and then also asks for a refresh.
  Result<LeaderRoute> leader_of(std::int32_t partition);

  // Cheap to call often: requests are spaced by the retry backoff.
  void refresh();

 private:
  struct Leader {
    std::optional<NodeId> node;
    std::optional<LeaderEpoch> epoch;
  };

  void send_request();
  Result<> apply(const Result<MetadataResponse>& metadata);

  ClusterClient& cluster_;
  std::string topic_;
  bool auto_create_;
  Task on_update_;

  Uuid topic_id_;
  std::vector<Leader> leaders_;
  Result<> last_refresh_;

  bool asking_ = false;
  bool ask_again_ = false;
  std::optional<Instant> last_asked_;
  Timer next_request_;
  Lifetime lifetime_;
};

}  // namespace paceline
