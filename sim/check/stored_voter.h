#pragma once

#include <string_view>
#include <vector>

namespace paceline::sim {

// What a controller's `quorum` file says of it.
struct StoredVoter {
  static StoredVoter read(std::string_view file);

  std::vector<std::size_t> record_ends;  // Of the sound records at the front.
  bool is_damaged = false;               // By more than a torn last record.
  bool knows_cluster = false;
  bool may_vote = false;
};

}  // namespace paceline::sim
