#include "cli/topic_pattern.h"

#include <regex>

#include "base/text.h"
#include "protocol/topic_name.h"

namespace paceline {

Result<std::function<bool(const std::string&)>> compile_topic_pattern(const std::string& pattern) {
  if (check_topic_name(pattern)) {
    return [pattern](const std::string& name) { return name == pattern; };
  }
  // The library parses by recursion.
  constexpr std::size_t longest = 8192;
  if (pattern.size() > longest) return failure("--topic is longer than {} characters", longest);
  std::string expression = pattern;
  std::erase(expression, ' ');
  std::ranges::replace(expression, ',', '|');
  try {
    return [regex = std::regex(expression)](const std::string& name) {
      return std::regex_match(name, regex);
    };
  } catch (const std::regex_error&) {
    return failure("{} is neither a topic name nor a regular expression", quoted(pattern));
  }
}

}  // namespace paceline
