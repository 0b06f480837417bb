#include <set>

#include "api/cluster_view.h"
#include "api/handlers.h"
#include "protocol/describe_topic_partitions.h"
#include "protocol/internal_topics.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

using DescribedTopic = DescribeTopicPartitionsResponse::Topic;

DescribedTopic::Partition describe(const Image& image, const PartitionRecord& record) {
  return {ErrorCode::none,     record.id.index,   record.leader,
          record.leader_epoch, record.replicas,   record.isr,
          record.elr,          record.last_known, offline_replicas(image, record)};
}

}  // namespace

void handle(ApiContext& context, const DescribeTopicPartitionsRequest& request,
            const Exchange& exchange) {
  const Image& image = context.image();
  std::set<std::string> names;
  for (const auto& wanted : request.topics) names.insert(wanted.name);
  const PartitionCursor start = request.cursor.value_or(PartitionCursor{});
  DescribeTopicPartitionsResponse response;
  if (request.cursor && (start.index < 0 || (!names.empty() && !names.contains(start.topic)))) {
    for (const std::string& name : names)
      response.topics.push_back({ErrorCode::invalid_request, name});
    return exchange.reply(response);
  }
  if (names.empty()) image.for_each_topic([&](const Topic& topic) { names.insert(topic.name); });

  std::int64_t room = std::clamp<std::int64_t>(
      request.partition_limit, 1,
      context.settings.layers().number("max.request.partition.size.limit"));
  for (auto name = names.lower_bound(start.topic); name != names.end() && !response.next_cursor;
       ++name) {
    const Topic* topic = image.find_topic(*name);
    if (room == 0) {
      response.next_cursor = {*name, 0};
    } else if (topic == nullptr) {
      response.topics.push_back({.error = check_topic_name(*name)
                                              ? ErrorCode::unknown_topic_or_partition
                                              : ErrorCode::invalid_topic_exception,
                                 .name = *name,
                                 .authorized_operations = all_topic_operations});
    } else {
      auto& result = response.topics.emplace_back(
          DescribedTopic{.name = *name,
                         .id = topic->id,
                         .is_internal = is_internal(context.image(), *topic),
                         .authorized_operations = all_topic_operations});
      std::int32_t index = *name == start.topic ? start.index : 0;
      for (; index < topic->partition_count && room > 0; ++index, --room)
        result.partitions.push_back(describe(image, image.partition(*topic, index)));
      if (index < topic->partition_count) response.next_cursor = {*name, index};
    }
  }
  exchange.reply(response);
}

}  // namespace paceline
