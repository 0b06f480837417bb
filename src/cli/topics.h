#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/bootstrap.h"

namespace paceline {

class EpollLoop;

struct DescribeFilters {
  bool under_replicated = false;
  bool under_min_isr = false;
  bool at_min_isr = false;
  bool unavailable = false;
  bool with_overrides = false;

  bool picks_partitions() const {
    return under_replicated || under_min_isr || at_min_isr || unavailable;
  }
};

// `paceline topics`, which follows kafka-topics.sh.
struct TopicsOptions {
  Bootstrap bootstrap;
  bool json = false;
  bool create = false;
  bool list = false;
  bool describe = false;
  bool alter = false;
  bool remove = false;

  std::optional<std::string> topic;
  std::optional<std::string> topic_id;
  std::optional<std::int32_t> partitions;
  std::optional<std::int16_t> replication_factor;
  std::optional<std::string> replica_assignment;
  std::vector<std::string> configs;
  bool if_exists = false;
  bool if_not_exists = false;
  bool exclude_internal = false;
  DescribeFilters filters;
};

Result<> run_command(EpollLoop& loop, const TopicsOptions& options);

}  // namespace paceline
