#include "protocol/consumer_group_heartbeat.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const ConsumerGroupHeartbeatRequest& request,
            const Exchange& exchange) {
  using Response = ConsumerGroupHeartbeatResponse;
  ask_group<Response>(
      context, request.group,
      [request, caller = caller_of(exchange)](GroupTable& table, Answer<Response> answer) {
        table.heartbeat(request, caller, std::move(answer));
      },
      [exchange](const Refusable<Response>& outcome) {
        exchange.reply(outcome ? *outcome : refused_entry<Response>(outcome.error()));
      });
}

}  // namespace paceline
