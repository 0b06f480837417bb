#pragma once

#include <map>

#include "base/ranges.h"
#include "protocol/leave_group.h"

namespace paceline {

// Finds each leaver in a map of members by id, and calls `remove` with its iterator.
template <typename Members, typename InstanceOf, typename Remove>
LeaveGroupResponse remove_leavers(Members& members,
                                  const std::vector<LeaveGroupRequest::Member>& leavers,
                                  InstanceOf instance_of, Remove remove) {
  std::map<std::string, std::string> by_instance;
  for (const auto& [id, member] : members) {
    if (const auto& instance = instance_of(member)) by_instance[*instance] = id;
  }
  LeaveGroupResponse response;
  for (const auto& leaver : leavers) {
    // An operator names only the instance.
    const std::string* id = leaver.instance ? find_in(by_instance, *leaver.instance) : &leaver.id;
    const auto member = id != nullptr ? members.find(*id) : members.end();
    ErrorCode error = ErrorCode::none;
    if (member == members.end()) {
      error = ErrorCode::unknown_member_id;
    } else if (!leaver.id.empty() && leaver.id != *id) {
      error = ErrorCode::fenced_instance_id;
    } else {
      remove(member);
    }
    response.members.push_back({leaver.id, leaver.instance, error});
  }
  return response;
}

}  // namespace paceline
