#include "admin/topic_report.h"

#include "admin/health.h"
#include "base/text.h"
#include "protocol/internal_topics.h"

namespace paceline {
namespace {

Json topic_summary(const ClusterStatus& status, const Topic& topic) {
  PartitionTally tally;
  std::size_t replication_factor = SIZE_MAX;
  std::int32_t min_isr = INT32_MAX;
  std::int64_t bytes = 0;
  std::int64_t records = 0;
  for (const PartitionRecord* record : partitions_by_name(status.image, &topic)) {
    tally.add(*record);
    replication_factor = std::min(replication_factor, replication_factor_of(*record));
    min_isr = std::min(min_isr, record->min_isr);
    bytes += status.size_of(*record).value_or(0);
    if (const ReplicaStatus* leader = status.leader(record->id))
      records += std::max<std::int64_t>(leader->high_watermark - leader->start, 0);
  }
  return {{"name", topic.name},
          {"internal", is_internal(status.image, topic)},
          {"partitions", topic.partition_count},
          {"replication_factor", replication_factor},
          {"min_isr", min_isr},
          {"unclean_election", allows_unclean_election(status.image, topic)},
          {"bytes", bytes},
          {"records", records},
          {"under_replicated", tally.under_replicated},
          {"under_min_isr", tally.under_min_isr},
          {"offline", tally.offline}};
}

}  // namespace

bool allows_unclean_election(const Image& image, const Topic& topic) {
  return image.topic_layers(topic).flag("unclean.leader.election.enable");
}

Json topics_report(const ClusterStatus& status, std::string_view search, Page page) {
  std::vector<const Topic*> topics;
  status.image.for_each_topic([&, wanted = to_lower(search)](const Topic& topic) {
    if (to_lower(topic.name).contains(wanted)) topics.push_back(&topic);
  });
  return page.report("topics", topics,
                     [&](const Topic* topic) { return topic_summary(status, *topic); });
}

Json partitions_report(const ClusterStatus& status,
                       const std::vector<const PartitionRecord*>& records, Page page) {
  return page.report("partitions", records, [&](const PartitionRecord* record) -> Json {
    const ReplicaStatus* leader = status.leader(record->id);
    return {{"topic", status.image.find_topic(record->id.topic)->name},
            {"partition", record->id.index},
            {"state", name_of(state_of(*record))},
            {"leader", record->leader},
            {"replicas", record->replicas},
            {"isr", record->isr},
            {"min_isr", record->min_isr},
            {"start", field_of(leader, &ReplicaStatus::start)},
            {"high_watermark", field_of(leader, &ReplicaStatus::high_watermark)},
            {"bytes", status.size_of(*record)}};
  });
}

}  // namespace paceline
