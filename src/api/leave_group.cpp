#include "protocol/leave_group.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const LeaveGroupRequest& request, const Exchange& exchange) {
  if (request.group.empty())
    return exchange.reply(LeaveGroupResponse{.error = ErrorCode::invalid_group_id});
  const bool names_one = exchange.version() < 3;
  LeaveGroupRequest newest = request;
  if (names_one) newest.members.push_back({request.member});
  ask_group<LeaveGroupResponse>(
      context, request.group,
      [newest = std::move(newest)](GroupTable& table, Answer<LeaveGroupResponse> answer) {
        table.leave(newest, std::move(answer));
      },
      [exchange, names_one](Refusable<LeaveGroupResponse> outcome) {
        if (!outcome) return exchange.reply(LeaveGroupResponse{.error = outcome.error().code});
        if (names_one) outcome->error = outcome->members.front().error;
        exchange.reply(*outcome);
      });
}

}  // namespace paceline
