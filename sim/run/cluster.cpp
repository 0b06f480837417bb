#include "sim/run/cluster.h"

#include "base/text.h"
#include "protocol/writer.h"
#include "sim/check/history_check.h"

namespace paceline::sim {

Cluster::Cluster(Stage& stage) : stage_(stage) {
  for (const NodePlan& plan : stage.plan.nodes) nodes_.emplace_back(stage, plan);
}

void Cluster::observe() {
  for (SimNode& node : nodes_) {
    node.observe();
    const NodeId id = node.plan().id;
    if (std::optional<Image> image = node.take_final_metadata()) {
      last_observed_.erase(id);
      observe(id, std::move(*image));
      last_observed_.erase(id);
    }
    if (std::optional<Image> image = node.metadata()) observe(id, std::move(*image));
  }
}

void Cluster::observe(NodeId id, Image image) {
  if (std::exchange(last_observed_[id], image.index()) == image.index()) return;
  check_copy(id, image.index(), encode(image.snapshot()).view());
  if (image.index() > newest_.index()) adopt(std::move(image));
}

void Cluster::adopt(Image image) {
  image.for_each_partition([&](const PartitionRecord& now) {
    const PartitionRecord* before = newest_.find_partition(now.id);
    if (before == nullptr) return;
    if (now.leader && now.leader_epoch != before->leader_epoch) ++elections_;
    const bool reuses_epoch =
        now.leader_epoch == before->leader_epoch && now.leader != before->leader;
    if (now.leader_epoch < before->leader_epoch || reuses_epoch) {
      stage_.timeline.require(failure("{} used leader epoch {} again, at metadata index {}",
                                      image.name_of(now.id), now.leader_epoch, image.index()));
    }
  });
  const auto limit = [&](const std::string& name) {
    return stage_.plan.shared_settings.contains(name) ? stage_.plan.shared_millis(name) : 0s;
  };
  const auto has_run_throughout = [&](NodeId id) {
    return node(id).is_serving() && node(id).is_active_in(newest_);
  };
  stage_.timeline.require(check_history_between(
      newest_, image,
      {limit("replica.lag.time.max.ms"), limit("broker.session.timeout.ms"), has_run_throughout}));
  newest_ = std::move(image);
}

void Cluster::check_copy(NodeId id, MetadataIndex index, ByteView encoded_image) {
  stage_.timeline.require(history_.on_seen(id, index, encoded_image));
}

bool Cluster::brokers_agree_on(const Topic& topic) const {
  return std::ranges::all_of(nodes_, [&](const SimNode& node) {
    if (!node.plan().is_broker || !node.is_running()) return true;
    const auto image = node.metadata();
    return node.is_serving() && image && image->find_topic(topic.id) != nullptr;
  });
}

Result<std::string> Cluster::find_replica(NodeId id, PartitionId partition, Layer layer) {
  const std::string name = '/' + newest_.name_of(partition);
  const std::string marker = partition.topic.to_string() + ".topic";
  std::optional<std::string> found;
  for (const std::string& root : node(id).log_directories()) {
    std::string path = root + name;
    const Inode* directory = node(id).host().disk().inspect(path, layer);
    if (directory == nullptr || !directory->entries_in(layer).contains(marker)) continue;
    if (found) return failure("node {} has both {} and {}", id, *found, path);
    found = std::move(path);
  }
  if (!found) return failure("node {} has no directory for it", id);
  return std::move(*found);
}

Result<StoredLog> Cluster::read_replica(NodeId id, PartitionId partition, Offset from) {
  return StoredLog::read(id, *node(id).host().disk().inspect(TRY(find_replica(id, partition))),
                         from);
}

Result<std::vector<StoredLog>> Cluster::read_settled_replicas(const PartitionRecord& partition) {
  const std::string name = newest_.name_of(partition.id);
  if (partition.isr != partition.replicas || is_being_reassigned(partition))
    return failure("the ISR of {} is [{}] of [{}]", name, join(partition.isr),
                   join(partition.replicas));
  std::vector<StoredLog> replicas;
  for (const NodeId id : partition.replicas) {
    auto log = read_replica(id, partition.id);
    if (!log) return failure("{}: {}", name, log.error().message);
    replicas.push_back(std::move(*log));
    if (replicas.back().end() != replicas.front().end())
      return failure("the replicas of {} end at different offsets", name);
  }
  return replicas;
}

Result<LogContents> Cluster::read_partition(const PartitionRecord& partition) {
  // Rot cannot be repaired from a peer that no longer retains the batch.
  Offset retained_by_all{};
  for (const NodeId id : partition.replicas) {
    const Inode& directory = *node(id).host().disk().inspect(TRY(find_replica(id, partition.id)));
    if (is_marked_for_expiry(directory))
      return failure("node {} would take the loss of its first segment for retention", id);
    const auto segments = segments_in(directory);
    if (!segments.empty()) retained_by_all = std::max(retained_by_all, segments.front().base);
  }
  std::vector<StoredLog> replicas;
  replicas.reserve(partition.replicas.size());
  for (const NodeId id : partition.replicas) {
    const Offset from = node(id).losses().may_hold_rot ? retained_by_all : Offset{};
    replicas.push_back(TRY(read_replica(id, partition.id, from)));
  }
  return common_contents(replicas);
}

}  // namespace paceline::sim
