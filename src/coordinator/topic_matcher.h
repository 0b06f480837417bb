#pragma once

#include <map>

#include "coordinator/group_step.h"

namespace paceline {

// Finds the topics that members' regular expressions select, and remembers them until topics
// change.
class TopicMatcher {
 public:
  // The syntax is RE2's, as in Kafka.
  static Refusable<> check(const std::string& pattern);
  // For names of any kind, on any thread. It refuses work that could take more than about a second.
  static Refusable<std::function<bool(const std::string&)>> compile(const std::string& pattern,
                                                                    std::size_t bytes_of_names);

  const std::vector<Uuid>& topics_matching(const std::string& pattern, const GroupWorld& world);

  // Forgets each pattern that has not been asked about since the last call.
  void forget_unused();

  std::size_t footprint() const;

 private:
  struct Matches {
    std::uint64_t topics_version = 0;
    std::vector<Uuid> topics;
    bool is_used = false;
  };
  std::map<std::string, Matches> by_pattern_;
};

}  // namespace paceline
