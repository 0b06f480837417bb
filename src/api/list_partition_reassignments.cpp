#include "protocol/list_partition_reassignments.h"

#include <set>
#include "api/handlers.h"
#include "base/ranges.h"

namespace paceline {

void handle(ApiContext& context, const ListPartitionReassignmentsRequest& request,
            const Exchange& exchange) {
  const Image& image = context.image();
  std::set<PartitionId> moving;
  const auto consider = [&](const PartitionRecord& record) {
    if (is_being_reassigned(record)) moving.insert(record.id);
  };
  if (!request.topics) image.for_each_partition(consider);
  for (const auto& wanted :
       request.topics.value_or(std::vector<ListPartitionReassignmentsRequest::Topic>{})) {
    const Topic* topic = image.find_topic(wanted.name);
    for (const std::int32_t index : wanted.partitions) {
      if (const auto target = route(context, topic, index))
        consider(image.partition(*topic, index));
    }
  }
  ListPartitionReassignmentsResponse response;
  for (const PartitionId id : moving) {
    const std::string& name = image.find_topic(id.topic)->name;
    if (response.topics.empty() || response.topics.back().name != name)
      response.topics.push_back({name});
    const PartitionRecord& record = *image.find_partition(id);
    response.topics.back().partitions.push_back(
        {id.index, record.replicas, without(record.adding, record.removing), record.removing});
  }
  exchange.reply(response);
}

}  // namespace paceline
