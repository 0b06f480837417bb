#pragma once

#include "cli/group_admin.h"

namespace paceline {

// A consumer group of either protocol. Only the newer one has epochs and targets.
struct GroupFacts {
  struct Member {
    std::string id;
    std::optional<std::string> instance;
    std::string host;
    std::string client_id;
    NamedPartitions assigned;
    NamedPartitions target;
    std::optional<std::int32_t> epoch;
    bool is_classic = true;
  };

  std::string id;
  std::string state;
  std::string assignor;
  std::vector<Member> members;
  std::optional<std::int32_t> epoch;
  std::optional<std::int32_t> target_epoch;

  bool exists() const { return state != "Dead"; }
  bool is_idle() const { return state == "Empty" || !exists(); }
};

Result<GroupFacts> fetch_group_facts(GroupAdmin& admin, const std::string& group);

}  // namespace paceline
