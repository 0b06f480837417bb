#include "protocol/heartbeat.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const HeartbeatRequest& request, const Exchange& exchange) {
  if (request.group.empty())
    return exchange.reply(HeartbeatResponse{.error = ErrorCode::invalid_group_id});
  ask_group<void>(
      context, request.group,
      [request](GroupTable& table, Answer<void> answer) {
        table.heartbeat(request, std::move(answer));
      },
      [exchange](const Refusable<>& outcome) {
        // Clients take that error for a fatal one here. The member gets a new session after the
        // loading.
        const bool is_well =
            outcome || outcome.error().code == ErrorCode::coordinator_load_in_progress;
        exchange.reply(
            HeartbeatResponse{.error = is_well ? ErrorCode::none : outcome.error().code});
      });
}

}  // namespace paceline
