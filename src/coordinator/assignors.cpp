#include "coordinator/assignors.h"

#include <algorithm>
#include <utility>

namespace paceline {
namespace {

using Audience = std::vector<Subscriber*>;

std::map<Uuid, Audience> audiences_of(std::vector<Subscriber>& members) {
  std::map<Uuid, Audience> audiences;
  for (Subscriber& member : members) {
    for (const Uuid topic : member.topics) audiences[topic].push_back(&member);
  }
  return audiences;
}

// By the number of partitions held, and then by place in the group.
using Ranking = std::set<std::pair<std::size_t, Subscriber*>>;

Ranking rank(const Audience& audience) {
  Ranking ranking;
  for (Subscriber* member : audience) ranking.emplace(member->share.size(), member);
  return ranking;
}

void give_to_lightest(Ranking& ranking, PartitionId partition) {
  Subscriber* member = ranking.extract(ranking.begin()).value().second;
  member->share.insert(partition);
  ranking.emplace(member->share.size(), member);
}

// Each move narrows a gap of two or more, so this cannot go on for ever. Returns whether any was
// made.
bool level(Uuid topic, const Audience& audience) {
  bool has_moved = false;
  for (Ranking ranking = rank(audience); ranking.rbegin()->first > ranking.begin()->first + 1;) {
    Subscriber* heaviest = ranking.extract(std::prev(ranking.end())).value().second;
    const auto held = heaviest->share.lower_bound({topic, 0});
    if (held == heaviest->share.end() || held->topic != topic) continue;
    give_to_lightest(ranking, heaviest->share.extract(held).value());
    ranking.emplace(heaviest->share.size(), heaviest);
    has_moved = true;
  }
  return has_moved;
}

}  // namespace

void assign_uniformly(const PartitionCounts& topics, std::vector<Subscriber>& members) {
  PartitionSet taken;
  for (Subscriber& member : members) {
    const std::set<Uuid> wanted(member.topics.begin(), member.topics.end());
    std::erase_if(member.share, [&](PartitionId id) {
      return !wanted.contains(id.topic) || id.index >= topics.at(id.topic) ||
             !taken.insert(id).second;
    });
  }
  const auto by_topic = audiences_of(members);
  // Those with the least choice go first.
  std::vector<std::pair<Uuid, Audience>> audiences(by_topic.begin(), by_topic.end());
  std::ranges::sort(audiences, {},
                    [](const auto& entry) { return std::pair{entry.second.size(), entry.first}; });
  for (const auto& [topic, audience] : audiences) {
    Ranking ranking = rank(audience);
    for (std::int32_t index = 0; index < topics.at(topic); ++index) {
      if (!taken.contains({topic, index})) give_to_lightest(ranking, {topic, index});
    }
  }
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (const auto& [topic, audience] : audiences) has_moved |= level(topic, audience);
  }
}

void assign_ranges(const PartitionCounts& topics, std::vector<Subscriber>& members) {
  for (Subscriber& member : members) member.share.clear();
  for (const auto& [topic, audience] : audiences_of(members)) {
    const std::int64_t count = topics.at(topic);
    const std::int64_t takers = std::ssize(audience);
    std::int32_t next = 0;
    for (std::int64_t place = 0; Subscriber * member : audience) {
      const std::int64_t end = next + (count / takers) + (place++ < count % takers ? 1 : 0);
      while (next < end) member->share.insert({topic, next++});
    }
  }
}

}  // namespace paceline
