#pragma once

#include <map>

#include "coordinator/group_step.h"

namespace paceline {

// Finds the topics that members' regular expressions select, and remembers them until topics
// change.
class TopicMatcher {
 public:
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
