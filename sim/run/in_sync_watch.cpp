#include "sim/run/in_sync_watch.h"

#include "base/ranges.h"

namespace paceline::sim {
namespace {

// Replicas truncate and recover just after a change, and a wrong cut is soon filled in again.
constexpr Duration alert_time = 100ms;
constexpr Duration idle_check_interval = 200ms;

}  // namespace

InSyncWatch::InSyncWatch(Stage& stage, Cluster& cluster, const TopicHistory& history, Uuid topic,
                         const TopicPlan& plan)
    : stage_(stage),
      cluster_(cluster),
      history_(history),
      topic_(topic),
      layer_(plan.flushes_every_write ? Layer::platter : Layer::cache),
      partitions_(static_cast<std::size_t>(plan.partitions)) {}

Result<> InSyncWatch::check() {
  for (std::int32_t index = 0; Watched & watched : partitions_) {
    const auto offset = history_.last_promised(index);
    const PartitionRecord* partition = cluster_.metadata().find_partition({topic_, index++});
    if (offset && partition != nullptr && is_due(watched, *partition, *offset)) {
      TRY(check_members(watched, *partition, *offset));
    }
  }
  return {};
}

bool InSyncWatch::is_due(Watched& watched, const PartitionRecord& partition, Offset offset) const {
  const Instant now = stage_.world.now();
  if (std::exchange(watched.epoch, partition.epoch) != partition.epoch) watched.changed_at = now;
  if (std::exchange(watched.offset, offset) == offset && now > watched.changed_at + alert_time &&
      now < watched.checked_at + idle_check_interval) {
    return false;
  }
  watched.checked_at = now;
  return true;
}

Result<> InSyncWatch::check_members(Watched& watched, const PartitionRecord& partition,
                                    Offset offset) {
  std::optional<std::pair<NodeId, BatchHeader>> first;
  for (const NodeId id : partition.replicas) {
    const bool is_in_sync = contains(partition.isr, id);
    if (!(is_in_sync || contains(partition.elr, id)) || has_unreported_loss(cluster_.node(id))) {
      continue;
    }
    const auto batch = probe(watched, id, partition.id, offset);
    if (!batch) {
      return failure("node {} is in the {} of {} without the committed offset {}{}: {}", id,
                     is_in_sync ? "ISR" : "ELR", cluster_.metadata().name_of(partition.id), offset,
                     layer_ == Layer::platter ? " on its platter" : "", batch.error().message);
    }
    if (!*batch) continue;
    if (!first) first = {id, **batch};
    if (first->second.crc != (*batch)->crc ||
        first->second.leader_epoch != (*batch)->leader_epoch) {
      return failure("nodes {} and {} could both lead {}, but differ at the committed offset {}",
                     first->first, id, cluster_.metadata().name_of(partition.id), offset);
    }
  }
  return {};
}

Result<std::optional<BatchHeader>> InSyncWatch::probe(Watched& watched, NodeId node,
                                                      PartitionId partition, Offset offset) {
  const std::string path = TRY(cluster_.find_replica(node, partition, layer_));
  const SimDisk& disk = cluster_.node(node).host().disk();
  auto batch = watched.probes[node].find(*disk.inspect(path, layer_), layer_, offset);
  // A segment that has expired stays on the platter for a while, with any rot that was in it.
  const Inode* cached = batch ? nullptr : disk.inspect(path);
  const auto segments = cached != nullptr ? segments_in(*cached) : std::vector<SegmentFile>{};
  if (!segments.empty() && segments.front().base > offset) return std::nullopt;
  return batch;
}

// The controller cannot know of a loss until a process that started after it has registered.
bool InSyncWatch::has_unreported_loss(const SimNode& node) const {
  const SimNode::Losses& losses = node.losses();
  const auto lost_at = layer_ == Layer::platter ? losses.logs : std::max(losses.logs, losses.cache);
  return losses.may_hold_rot || (lost_at && node.start_known_to(cluster_.metadata()) <= lost_at);
}

}  // namespace paceline::sim
