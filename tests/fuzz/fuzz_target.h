#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace paceline::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);  // Trips INVARIANT if a property does not hold.
  Seeds (*seeds)();                     // Well-formed inputs to start from.
};

extern const Target request_target;
extern const Target batch_target;
extern const Target peer_target;
extern const Target controller_target;
extern const Target groups_target;
extern const Target metadata_target;
extern const Target log_target;
extern const Target node_files_target;
extern const Target quorum_file_target;
extern const Target sasl_target;
extern const Target http_target;

inline constexpr const Target* all_targets[] = {
    &request_target,  &batch_target, &peer_target,       &controller_target,
    &metadata_target, &log_target,   &node_files_target, &quorum_file_target,
    &groups_target,   &sasl_target,  &http_target};

}  // namespace paceline::fuzz
