#include "protocol/sync_group.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const SyncGroupRequest& request, const Exchange& exchange) {
  if (exchange.version() >= 5 && !(request.protocol_type && request.protocol))
    return exchange.reply(SyncGroupResponse{.error = ErrorCode::inconsistent_group_protocol});
  relay_to_group<SyncGroupResponse>(context, exchange, request.group,
                                    [request](GroupTable& table, Answer<SyncGroupResponse> answer) {
                                      table.sync(request, std::move(answer));
                                    });
}

}  // namespace paceline
