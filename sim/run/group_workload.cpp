#include "sim/run/group_workload.h"

#include "protocol/internal_topics.h"
#include "protocol/offset_fetch.h"

namespace paceline::sim {

GroupWorkload::GroupWorkload(Stage& stage, Cluster& cluster, Admin& admin)
    : stage_(stage),
      cluster_(cluster),
      admin_(admin),
      plan_(*stage.plan.group),
      seats_(plan_.seats),
      auditor_(stage, stage.plan.client_hosts.front()),
      coordinator_(auditor_.cluster, std::string{group_name}) {}

bool GroupWorkload::is_ready() {
  const Image& metadata = cluster_.metadata();
  if (plan_.offsets_topic && metadata.find_topic(offsets_topic) == nullptr) {
    admin_.create_topic(*plan_.offsets_topic);
    return false;
  }
  return metadata.find_topic(stage_.plan.keyed_topic->name) != nullptr;
}

void GroupWorkload::advance() {
  if (!is_ready()) return;
  Random& random = stage_.world.random();
  for (std::size_t seat = 0; seat < seats_.size(); ++seat) {
    if (!seats_[seat] && random.one_in(4))
      seats_[seat] = GroupConsumer::start(stage_, history_, seat);
  }
  if (!healed_at_ && random.one_in(25)) replace_a_member();
  if (random.one_in(3)) audit_offsets();
}

void GroupWorkload::replace_a_member() {
  Random& random = stage_.world.random();
  const std::size_t seat = random.below(seats_.size());
  const bool leaves = seats_[seat] && random.one_in(2);
  stage_.timeline.note("member {} {}", seat, leaves ? "leaves" : "is killed");
  leaver_ = leaves ? std::move(seats_[seat]) : nullptr;
  seats_[seat].reset();
  if (leaves) leaver_->leave();
}

const PartitionRecord& GroupWorkload::group_partition() const {
  const Topic& topic = *cluster_.metadata().find_topic(offsets_topic);
  return cluster_.metadata().partition(topic,
                                       internal_partition_of(group_name, topic.partition_count));
}

// A broker can lead twice, and its shard may not have heard of the time between.
bool GroupWorkload::has_led_long_enough(const PartitionRecord& partition) {
  const SimNode& leader = cluster_.node(*partition.leader);
  const auto image = leader.metadata();
  const PartitionRecord* known = image ? image->find_partition(partition.id) : nullptr;
  if (known == nullptr || known->leader_epoch != partition.leader_epoch) return false;
  if (std::exchange(known_epoch_, partition.leader_epoch) != partition.leader_epoch)
    known_since_ = stage_.world.now();
  return stage_.world.now() > std::max(known_since_, leader.undisturbed_since()) + 300ms;
}

// A coordinator that is deposed and unaware answers from the past, as a deposed leader does.
void GroupWorkload::audit_offsets() {
  if (cluster_.metadata().find_topic(offsets_topic) == nullptr || std::exchange(is_auditing_, true))
    return;
  const TopicPlan& topic = *stage_.plan.keyed_topic;
  OffsetFetchRequest request;
  request.groups.push_back({.id = std::string{group_name}});
  const PartitionRecord& before = group_partition();
  if (coordinator_.node() != before.leader) coordinator_.forget();
  const bool counts = coordinator_.node() && has_led_long_enough(before);
  coordinator_.send(
      std::move(request), 2s,
      [this, &topic, counts, epoch = before.leader_epoch,
       asked_at = stage_.world.now()](const Answered<OffsetFetchResponse>& response) {
        is_auditing_ = false;
        cluster_.observe();
        if (!counts || !response || response->groups.at(0).error != ErrorCode::none ||
            group_partition().leader_epoch != epoch)
          return;
        last_audit_ = asked_at;
        std::map<std::int32_t, std::optional<Offset>> offsets;
        for (const FetchedOffsets& fetched : response->groups[0].topics) {
          for (const auto& partition : fetched.partitions)
            offsets[partition.index] = partition.offset;
        }
        for (std::int32_t index = 0;
             index < topic.partitions && !excuses_losses(stage_.plan.hazard); ++index)
          stage_.timeline.require(history_.on_fetched(index, offsets[index], asked_at));
      });
}

Result<> GroupWorkload::settle() {
  if (!healed_at_) healed_at_ = stage_.world.now();
  for (std::int32_t index = 0; index < stage_.plan.keyed_topic->partitions; ++index) {
    if (!history_.has_commit_sent_since(index, *healed_at_))
      return failure("no member commits partition {}", index);
  }
  if (last_audit_ < *healed_at_) return failure("the group's offsets cannot be read");
  const Image& metadata = cluster_.metadata();
  const PartitionRecord& partition = group_partition();
  if (partition.replicas.size() < std::min<std::size_t>(3, metadata.broker_count()))
    return failure("{} has only {} replicas", metadata.name_of(partition.id),
                   partition.replicas.size());
  TRY(cluster_.read_settled_replicas(partition));
  return {};
}

}  // namespace paceline::sim
