#include "client/topic_routes.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

// Finds new partitions, and leaders that moved without any error to tell of it: a deposed leader
// that is cut off goes on taking acks=1 writes and telling consumers that there is nothing new.
constexpr Duration routine_refresh_interval = 5s;

}  // namespace

TopicRoutes::TopicRoutes(ClusterClient& cluster, std::string topic, bool auto_create,
                         Task on_update)
    : cluster_(cluster),
      topic_(std::move(topic)),
      auto_create_(auto_create),
      on_update_(std::move(on_update)),
      last_refresh_(failure("no broker has answered yet")),
      next_request_(cluster.loop(), [this] { send_request(); }) {
  refresh();
}

Result<LeaderRoute> TopicRoutes::leader_of(std::int32_t partition) {
  const bool exists = partition >= 0 && partition < partition_count();
  if (exists) {
    const Leader& leader = leaders_[static_cast<std::size_t>(partition)];
    const Endpoint* endpoint = leader.node ? find_in(cluster_.brokers(), *leader.node) : nullptr;
    if (endpoint != nullptr) return LeaderRoute{*endpoint, leader.epoch};
  }
  refresh();
  TRY(last_refresh_);
  if (!exists) return failure("topic {} has no partition {}", quoted(topic_), partition);
  return failure("partition {} of topic {} has no leader", partition, quoted(topic_));
}

void TopicRoutes::refresh() {
  if (asking_) {
    ask_again_ = true;
  } else {
    next_request_.arm_by(last_asked_ ? *last_asked_ + cluster_.options().retry_backoff
                                     : cluster_.loop().now());
  }
}

void TopicRoutes::send_request() {
  if (last_asked_) cluster_.prefer_another_broker();
  last_asked_ = cluster_.loop().now();
  asking_ = true;
  MetadataRequest request{.allow_auto_creation = auto_create_};
  request.topics.emplace().push_back({.name = topic_});
  cluster_.fetch_metadata(std::move(request), {.total = 3s, .per_attempt = 1s},
                          lifetime_.guard([this](const Result<MetadataResponse>& metadata) {
                            asking_ = false;
                            last_refresh_ = apply(metadata);
                            next_request_.arm(routine_refresh_interval);
                            if (std::exchange(ask_again_, false) || !last_refresh_) refresh();
                            on_update_();
                          }));
}

Result<> TopicRoutes::apply(const Result<MetadataResponse>& metadata) {
  if (!metadata) return std::unexpected(metadata.error());
  if (metadata->topics.size() != 1) return failure("the Metadata response lacks the topic");
  const auto& topic = metadata->topics.front();
  if (topic.error != ErrorCode::none) {
    return failure("topic {} is unavailable: {}", quoted(topic_), name_of(topic.error));
  }
  if (std::exchange(topic_id_, topic.id) != topic.id) leaders_.clear();
  leaders_.resize(std::max(leaders_.size(), topic.partitions.size()));
  for (const auto& partition : topic.partitions) {
    if (partition.index < 0 || partition.index >= partition_count()) continue;
    Leader& known = leaders_[static_cast<std::size_t>(partition.index)];
    // A broker that lags behind the controller must not send us back to a deposed leader.
    if (partition.leader_epoch && partition.leader_epoch < known.epoch) continue;
    known = {partition.leader, partition.leader_epoch};
  }
  return {};
}

}  // namespace paceline
