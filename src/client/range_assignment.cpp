#include "client/range_assignment.h"

#include <set>

#include "protocol/consumer_messages.h"

namespace paceline {
namespace {

// A member whose subscription cannot be read gets nothing, and the others go on.
std::set<std::string> subscription_of(const JoinGroupResponse::Member& member) {
  const auto subscription = decode_consumer_message<ConsumerSubscription>(member.metadata);
  if (!subscription) return {};
  return {subscription->topics.begin(), subscription->topics.end()};
}

}  // namespace

TopicSizes topics_wanted_by(const std::vector<JoinGroupResponse::Member>& members) {
  TopicSizes counts;
  for (const auto& member : members) {
    for (const std::string& topic : subscription_of(member)) counts[topic] = 0;
  }
  return counts;
}

std::vector<SyncGroupRequest::Assignment> share_out_ranges(
    std::vector<JoinGroupResponse::Member> members, const TopicSizes& counts) {
  // By instance id first, so that a static member keeps its partitions under a new member id.
  std::ranges::sort(members, {}, [](const JoinGroupResponse::Member& member) {
    return std::tuple{!member.instance, member.instance, member.id};
  });
  std::map<std::string, std::vector<std::size_t>> subscribers;
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (const std::string& topic : subscription_of(members[i])) subscribers[topic].push_back(i);
  }

  std::vector<ConsumerAssignment> shares(members.size());
  for (const auto& [topic, takers] : subscribers) {
    const std::int32_t count = counts.at(topic);
    auto takers_left = static_cast<std::int32_t>(takers.size());
    for (std::int32_t next = 0; const std::size_t taker : takers) {
      if (next == count) break;
      const std::int32_t end = next + ((count - next + takers_left - 1) / takers_left);
      --takers_left;
      shares[taker].topics.push_back({.name = topic});
      while (next < end) shares[taker].topics.back().partitions.push_back(next++);
    }
  }

  std::vector<SyncGroupRequest::Assignment> assignments;
  assignments.reserve(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    assignments.push_back({members[i].id, encode_consumer_message(shares[i])});
  }
  return assignments;
}

}  // namespace paceline
