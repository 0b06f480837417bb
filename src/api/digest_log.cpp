#include "inspection/digest_log.h"

#include "api/api_context.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const DigestLogRequest& request, const Exchange& exchange) {
  const auto target =
      route(context, context.image().find_topic(request.partition.topic), request.partition.index);
  if (!target) return exchange.reply(DigestLogResponse{target.error()});
  Callback<DigestLogResponse> reply = [exchange](const DigestLogResponse& response) {
    exchange.reply(response);
  };
  context.on_shard(
      target->shard,
      [request, reply = context.reply_from(target->shard, std::move(reply))](Shard& shard) mutable {
        shard.inspector().digest(request, std::move(reply));
      });
}

}  // namespace paceline
