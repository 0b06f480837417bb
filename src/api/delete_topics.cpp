#include "protocol/delete_topics.h"
#include "api/forward.h"
#include "api/handlers.h"

namespace paceline {

void handle(ApiContext& context, const DeleteTopicsRequest& request, const Exchange& exchange) {
  DeleteTopicsRequest newest = request;
  for (const std::string& name : request.names) newest.topics.push_back({name});
  const bool allowed = context.settings.layers().flag("delete.topic.enable");
  const Refusal disabled{
      exchange.version() >= 3 ? ErrorCode::topic_deletion_disabled : ErrorCode::invalid_request,
      "delete.topic.enable is false."};
  DeleteTopicsResponse refused;
  for (const auto& [name, id] : newest.topics) {
    set_refusal(refused.topics.emplace_back(DeleteTopicsResponse::Topic{name, id}),
                allowed ? controller_timeout() : disabled);
  }
  if (!allowed) return exchange.reply(refused);
  forward(context, newest, exchange, call_timeout(request.timeout_ms), std::move(refused));
}

}  // namespace paceline
