#include "metadata/throttles.h"

#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "metadata/operation.h"
#include "metadata/replica_condition.h"

namespace paceline {
namespace {

// The sending or the receiving side of all brokers.
class ThrottleSide {
 public:
  ThrottleSide(const Image& image, std::string_view role)
      : list_name_(fmt::format("{}.replication.throttled.replicas", role)) {
    const Properties no_file;
    const std::string rate_name = fmt::format("{}.replication.throttled.rate", role);
    image.for_each_broker([&](const BrokerRecord& broker) {
      const NodeId id = broker.description.id;
      const std::int64_t rate = image.broker_layers(id, no_file).number(rate_name);
      if (rate != INT64_MAX) limits_[id].rate = rate;
    });
  }

  bool is_unlimited() const { return limits_.empty(); }

  // Returns whether it lists any replica.
  bool turn_to(const Topic& topic) {
    const std::string* list = find_in(topic.settings, list_name_);
    const auto items = list != nullptr ? split_list(*list) : std::vector<std::string>{};
    listed_ = {items.begin(), items.end()};
    return !listed_.empty();
  }

  // Returns whether the flow is limited on this side.
  bool add_flow(std::int32_t partition, NodeId broker) {
    Limit* limit = find_in(limits_, broker);
    if (limit == nullptr ||
        !(listed_.contains("*") || listed_.contains(fmt::format("{}:{}", partition, broker))))
      return false;
    ++limit->flows;
    return true;
  }

  std::int64_t share_of(NodeId broker) const {
    const Limit& limit = limits_.at(broker);
    return std::max<std::int64_t>(limit.rate / limit.flows, 1);
  }

 private:
  struct Limit {
    std::int64_t rate = 0;
    std::int64_t flows = 0;
  };

  std::string list_name_;
  std::map<NodeId, Limit> limits_;
  std::set<std::string> listed_;
};

// Those that a throttle may hold back.
std::vector<NodeId> throttled_followers(const Image& image, const PartitionRecord& record) {
  // Below the minimum, writes wait for the very follower that would be held back.
  if (!record.leader || std::ssize(record.isr) < record.min_isr) return {};
  std::vector<NodeId> followers = without(record.replicas, record.isr);
  std::erase_if(followers, [&](NodeId id) { return !may_join_isr(image, record, id); });
  return followers;
}

}  // namespace

Throttles::Throttles(const Image& image, NodeId leader) {
  apply_settings(image, leader);
  apply_operation(image, leader);
}

void Throttles::apply_operation(const Image& image, NodeId leader) {
  const OperationRecord* operation = running_operation(image);
  if (operation == nullptr || operation->bytes_per_second <= 0) return;
  std::vector<std::pair<const PartitionRecord*, NodeId>> flows;
  for (const PlannedMove* move : moves_under_way(image, *operation)) {
    const PartitionRecord& record = *image.find_partition(move->partition);
    for (const NodeId follower : without(throttled_followers(image, record), move->from))
      flows.emplace_back(&record, follower);
  }
  for (const auto& [record, follower] : flows) {
    if (record->leader != leader) continue;
    std::int64_t& rate = rates_.try_emplace({record->id, follower}, INT64_MAX).first->second;
    rate = std::clamp<std::int64_t>(operation->bytes_per_second / std::ssize(flows), 1, rate);
  }
}

void Throttles::apply_settings(const Image& image, NodeId leader) {
  if (image.cluster().broker_settings.empty() && image.cluster_settings().empty()) return;
  ThrottleSide sending(image, "leader");
  ThrottleSide receiving(image, "follower");
  if (sending.is_unlimited() && receiving.is_unlimited()) return;

  std::map<std::pair<PartitionId, NodeId>, std::pair<bool, bool>> own_flows;
  image.for_each_topic([&](const Topic& topic) {
    const bool lists_leaders = sending.turn_to(topic);
    if (!receiving.turn_to(topic) && !lists_leaders) return;
    for (std::int32_t index = 0; index < topic.partition_count; ++index) {
      const PartitionRecord& record = image.partition(topic, index);
      for (const NodeId follower : throttled_followers(image, record)) {
        const std::pair sides{sending.add_flow(index, *record.leader),
                              receiving.add_flow(index, follower)};
        if (record.leader == leader && (sides.first || sides.second))
          own_flows[{record.id, follower}] = sides;
      }
    }
  });
  for (const auto& [flow, sides] : own_flows) {
    rates_[flow] = std::min(sides.first ? sending.share_of(leader) : INT64_MAX,
                            sides.second ? receiving.share_of(flow.second) : INT64_MAX);
  }
}

std::optional<std::int64_t> Throttles::rate_of(PartitionId partition, NodeId follower) const {
  const std::int64_t* rate = find_in(rates_, std::pair{partition, follower});
  return rate != nullptr ? std::optional{*rate} : std::nullopt;
}

}  // namespace paceline
