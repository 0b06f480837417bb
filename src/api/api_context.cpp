#include "api/api_context.h"

#include "metadata/shard_of.h"

namespace paceline {

ApiContext::ApiContext(const NodeSettings& node_settings, Logger& log,
                       std::vector<Shard*> all_shards, std::size_t own_index,
                       ControllerGateway& gateway)
    : settings(node_settings),
      logger(log),
      shards(std::move(all_shards)),
      index(own_index),
      controller(gateway),
      producer_ids(loop(), gateway),
      max_fetch_bytes(std::min(settings.layers().size("fetch.max.bytes"), 1024 * mib)),
      followers_serve(!settings.layers().text("replica.selector.class").empty()),
      fetch_sessions{.slots = (settings.layers().size("max.incremental.fetch.session.cache.slots") +
                               shards.size() - 1) /
                              shards.size()} {}

std::expected<Route, ErrorCode> route(const ApiContext& context, const Topic* topic,
                                      std::int32_t index, bool by_id) {
  if (topic == nullptr && by_id) return std::unexpected(ErrorCode::unknown_topic_id);
  if (topic == nullptr || index < 0 || index >= topic->partition_count) {
    return std::unexpected(ErrorCode::unknown_topic_or_partition);
  }
  return Route{{topic->id, index}, shard_of(topic->name, index, context.shards.size())};
}

}  // namespace paceline
