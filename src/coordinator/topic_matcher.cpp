#include "coordinator/topic_matcher.h"

#include "coordinator/name_pattern.h"

namespace paceline {

const std::vector<Uuid>& TopicMatcher::topics_matching(const std::string& pattern,
                                                       const GroupWorld& world) {
  Matches& matches = by_pattern_[pattern];
  matches.is_used = true;
  if (std::exchange(matches.topics_version, world.topics_version) != world.topics_version) {
    const NamePattern expression(pattern);
    matches.topics.clear();
    world.image.for_each_topic([&](const Topic& topic) {
      if (expression.matches(topic.name)) matches.topics.push_back(topic.id);
    });
  }
  return matches.topics;
}

std::size_t TopicMatcher::footprint() const {
  std::size_t bytes = 0;
  for (const auto& [pattern, matches] : by_pattern_)
    bytes += bytes_per_node + pattern.size() + (matches.topics.capacity() * sizeof(Uuid));
  return bytes;
}

void TopicMatcher::forget_unused() {
  std::erase_if(by_pattern_, [](const auto& entry) { return !entry.second.is_used; });
  for (auto& [pattern, matches] : by_pattern_) matches.is_used = false;
}

}  // namespace paceline
