#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/bootstrap.h"

namespace paceline {

class EpollLoop;

struct ResetOptions {
  bool to_earliest = false;
  bool to_latest = false;
  bool to_current = false;
  std::optional<std::int64_t> to_offset;
  std::optional<std::int64_t> shift_by;
  std::optional<std::string> to_datetime;
  std::optional<std::string> by_duration;
  std::optional<std::string> from_file;

  bool all_topics = false;
  bool export_csv = false;
  bool dry_run = false;
  bool execute = false;
};

// `paceline groups`, which follows kafka-consumer-groups.sh.
struct GroupsOptions {
  Bootstrap bootstrap;
  bool json = false;
  bool list = false;
  bool describe = false;
  bool remove = false;
  bool delete_offsets = false;
  bool reset_offsets = false;

  std::vector<std::string> groups;
  bool all_groups = false;
  std::vector<std::string> topics;
  std::optional<std::string> states;  // Empty for the bare flag, as is `types`.
  std::optional<std::string> types;
  bool offsets = false;
  bool members = false;
  bool verbose = false;
  std::optional<std::int32_t> timeout_ms;
  ResetOptions reset;
};

Result<> run_command(EpollLoop& loop, const GroupsOptions& options);

}  // namespace paceline
