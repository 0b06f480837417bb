#include "admin/partition_report.h"

#include "admin/health.h"
#include "admin/history_report.h"
#include "admin/topic_report.h"
#include "base/ranges.h"
#include "inspection/replica_status.h"
#include "metadata/replica_condition.h"

namespace paceline {
namespace {

Json replica_report(const ClusterStatus& status, const PartitionRecord& record, NodeId id) {
  const ReplicaView view = view_of(status, record, id);
  const BrokerRecord* broker = status.image.find_broker(id);
  Json moving;
  if (contains(record.adding, id)) moving = "adding";
  if (contains(record.removing, id)) moving = "removing";
  Json epochs = Json::array();
  if (view.own != nullptr) {
    for (const auto& [epoch, start] : view.own->epochs)
      epochs.push_back({{"epoch", epoch}, {"start", start}});
  }
  return {{"broker", id},
          {"leader", record.leader == id},
          {"in_sync", contains(record.isr, id)},
          {"eligible", contains(record.elr, id)},
          {"moving", std::move(moving)},
          {"broker_state", name_of(broker != nullptr ? broker->state : BrokerState::fenced)},
          {"condition", name_of(condition_of(record, id))},
          {"answering", status.answers.contains(id)},
          {"start", field_of(view.own, &ReplicaStatus::start)},
          {"end", view.end},
          {"high_watermark", field_of(view.own, &ReplicaStatus::high_watermark)},
          {"epochs", std::move(epochs)},
          {"lag_records", view.lag_records},
          {"lag_ms", view.lag_ms}};
}

}  // namespace

ReplicaView view_of(const ClusterStatus& status, const PartitionRecord& record, NodeId broker) {
  ReplicaView view{status.replica(record.id, broker)};
  view.end = field_of(view.own, &ReplicaStatus::end);
  const ReplicaStatus* leader = status.leader(record.id);
  if (leader == nullptr) return view;
  const auto heard = std::ranges::find(leader->followers, broker, &ReplicaStatus::Follower::id);
  if (heard != leader->followers.end()) {
    if (!view.end) view.end = heard->end;
    if (heard->lag_ms >= 0) view.lag_ms = heard->lag_ms;
  }
  if (view.end) view.lag_records = std::max<std::int64_t>(leader->end - *view.end, 0);
  return view;
}

Json partition_report(const ClusterStatus& status, const PartitionRecord& record) {
  const Image& image = status.image;
  const Topic& topic = *image.find_topic(record.id.topic);
  const ReplicaStatus* leader = status.leader(record.id);
  Json replicas = Json::array();
  for (const NodeId id : record.replicas) replicas.push_back(replica_report(status, record, id));
  return {
      {"topic", topic.name},
      {"partition", record.id.index},
      {"time", status.time},
      {"stale", status.is_stale()},
      {"state", name_of(state_of(record))},
      {"leader", record.leader},
      {"leader_epoch", record.leader_epoch},
      {"min_isr", record.min_isr},
      {"unclean_election", allows_unclean_election(image, topic)},
      {"high_watermark", field_of(leader, &ReplicaStatus::high_watermark)},
      {"stable_offset", leader != nullptr ? Json(stable_end_of(*leader)) : Json()},
      {"open_transactions", field_of(leader, &ReplicaStatus::open_transaction_count)},
      {"replicas", std::move(replicas)},
      {"events", history_report(image, events_of(image, &topic, record.id.index), {})["events"]}};
}

}  // namespace paceline
