#include "protocol/join_group.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const JoinGroupRequest& request, const Exchange& exchange) {
  relay_to_group(
      context, exchange, request.group,
      [request, caller = caller_of(exchange)](GroupTable& table, Answer<JoinGroupResponse> answer) {
        table.join(request, caller, std::move(answer));
      },
      JoinGroupResponse{.member = request.member});
}

}  // namespace paceline
