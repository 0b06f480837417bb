#include "api/group_call.h"

#include "protocol/internal_topics.h"

namespace paceline {

std::optional<Route> route_of_group(const ApiContext& context, std::string_view group) {
  const Topic* topic = context.image().find_topic(offsets_topic);
  if (topic == nullptr) return std::nullopt;
  return *route(context, topic, internal_partition_of(group, topic->partition_count));
}

}  // namespace paceline
