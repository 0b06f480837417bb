#include "sim/run/cluster.h"

#include "protocol/writer.h"

namespace paceline::sim {

Cluster::Cluster(Stage& stage) : stage_(stage) {
  for (const NodePlan& plan : stage.plan.nodes) nodes_.emplace_back(stage, plan);
}

void Cluster::observe() {
  for (SimNode& node : nodes_) {
    node.check_shutdown();
    const NodeId id = node.plan().id;
    std::optional<Image> image = node.metadata();
    if (!image) last_observed_.erase(id);
    if (!image || std::exchange(last_observed_[id], image->index()) == image->index()) continue;
    stage_.timeline.require(history_.on_seen(id, image->index(), encode(image->snapshot()).view()));
    if (image->index() > newest_.index()) adopt(std::move(*image));
  }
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
  newest_ = std::move(image);
}

bool Cluster::brokers_agree_on(const Topic& topic) const {
  return std::ranges::all_of(nodes_, [&](const SimNode& node) {
    if (!node.plan().is_broker || !node.is_running()) return true;
    const auto image = node.metadata();
    return node.is_serving() && image && image->find_topic(topic.id) != nullptr;
  });
}

Result<LogContents> Cluster::read_partition(const PartitionRecord& partition) {
  const std::string directory = fmt::format("{}/{}", data_directory, newest_.name_of(partition.id));
  std::vector<StoredLog> replicas;
  replicas.reserve(partition.replicas.size());
  for (const NodeId id : partition.replicas) {
    replicas.push_back(TRY(StoredLog::read(id, node(id).host().disk(), directory)));
  }
  return common_contents(replicas);
}

}  // namespace paceline::sim
