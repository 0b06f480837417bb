#include "coordinator/topic_matcher.h"

#include <re2/re2.h>

namespace paceline {
namespace {

// Matching runs on the shard, and takes time in proportion to this.
constexpr int most_pattern_instructions = 4096;

RE2::Options pattern_options() {
  RE2::Options options{RE2::Quiet};
  options.set_max_mem(2 * mib);
  return options;
}

}  // namespace

Refusable<> TopicMatcher::check(const std::string& pattern) {
  const RE2 expression(pattern, pattern_options());
  if (expression.ProgramSize() > most_pattern_instructions)
    return refuse(ErrorCode::invalid_regular_expression, "{} is too complex.", quoted(pattern));
  if (expression.ok()) return {};
  return refuse(ErrorCode::invalid_regular_expression, "{} is not a regular expression: {}.",
                quoted(pattern), quoted(expression.error()));
}

Refusable<std::function<bool(const std::string&)>> TopicMatcher::compile(
    const std::string& pattern, std::size_t bytes_of_names) {
  constexpr std::size_t instructions_of_any_simple_pattern = 64;
  constexpr std::size_t most_steps = 16 * mib;
  TRY(check(pattern));
  const auto expression = std::make_shared<const RE2>(pattern, pattern_options());
  const auto instructions = static_cast<std::size_t>(expression->ProgramSize());
  if (instructions > instructions_of_any_simple_pattern &&
      instructions * bytes_of_names > most_steps)
    return refuse(ErrorCode::invalid_regular_expression, "{} is too complex for so many names.",
                  quoted(pattern));
  return [expression](const std::string& name) { return RE2::FullMatch(name, *expression); };
}

const std::vector<Uuid>& TopicMatcher::topics_matching(const std::string& pattern,
                                                       const GroupWorld& world) {
  Matches& matches = by_pattern_[pattern];
  matches.is_used = true;
  if (std::exchange(matches.topics_version, world.topics_version) != world.topics_version) {
    const RE2 expression(pattern, pattern_options());
    matches.topics.clear();
    world.image.for_each_topic([&](const Topic& topic) {
      if (RE2::FullMatch(topic.name, expression)) matches.topics.push_back(topic.id);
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
