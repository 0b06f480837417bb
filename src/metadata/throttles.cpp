#include "metadata/throttles.h"

#include <set>

#include "base/ranges.h"
#include "base/text.h"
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

}  // namespace

Throttles::Throttles(const Image& image, NodeId leader) {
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
      // Below the minimum, writes wait for the very follower that would be held back.
      if (!record.leader || std::ssize(record.isr) < record.min_isr) continue;
      for (const NodeId follower : without(record.replicas, record.isr)) {
        if (!may_join_isr(image, record, follower)) continue;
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
