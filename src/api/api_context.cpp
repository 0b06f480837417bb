#include "api/api_context.h"

#include "metadata/shard_of.h"

namespace paceline {

ApiContext::ApiContext(const NodeSettings& node_settings, const NodeSecurity& node_security,
                       Logger& log, std::vector<Shard*> all_shards, std::size_t own_index,
                       ControllerGateway& gateway)
    : settings(node_settings),
      security(node_security),
      logger(log),
      shards(std::move(all_shards)),
      index(own_index),
      controller(gateway),
      producer_ids(loop(), gateway),
      max_fetch_bytes(std::min(settings.layers().size("fetch.max.bytes"), 1024 * mib)),
      followers_serve(!settings.layers().text("replica.selector.class").empty()),
      is_secured(settings.is_secured()),
      fetch_sessions{.slots = (settings.layers().size("max.incremental.fetch.session.cache.slots") +
                               shards.size() - 1) /
                              shards.size()},
      // The largest request and the largest reply must always fit, with room for a buffer's growth.
      buffers(loop(),
              std::max(settings.layers().size("connection.buffers.max.bytes") / shards.size(),
                       settings.layers().size("socket.request.max.bytes") + max_fetch_bytes +
                           (4 * mib))),
      client_log(log) {}

std::expected<Route, ErrorCode> route(const ApiContext& context, const Topic* topic,
                                      std::int32_t index, bool by_id) {
  if (topic == nullptr && by_id) return std::unexpected(ErrorCode::unknown_topic_id);
  if (topic == nullptr || index < 0 || index >= topic->partition_count) {
    return std::unexpected(ErrorCode::unknown_topic_or_partition);
  }
  return Route{{topic->id, index}, shard_of(topic->name, index, context.shards.size())};
}

}  // namespace paceline
