#pragma once

#include <deque>

#include "sim/check/metadata_history.h"
#include "sim/check/stored_log.h"
#include "sim/run/sim_node.h"

namespace paceline::sim {

// The nodes, seen from outside.
class Cluster {
 public:
  explicit Cluster(Stage& stage);

  std::deque<SimNode>& nodes() { return nodes_; }
  SimNode& node(NodeId id) { return nodes_.at(static_cast<std::size_t>(raw(id) - 1)); }

  // Looks at every node's metadata, and checks what has not been seen before.
  void observe();
  // It must be what every other node held at that index.
  void check_copy(NodeId id, MetadataIndex index, ByteView encoded_image);

  // The newest that any node has been seen to hold.
  const Image& metadata() const { return newest_; }
  std::uint64_t elections() const { return elections_; }

  // Whether no running broker could still take the topic's name for some other topic.
  bool brokers_agree_on(const Topic& topic) const;

  // From the replicas' disks. Fails unless they are identical.
  Result<LogContents> read_partition(const PartitionRecord& partition);

  // For a compacted partition, whose replicas may differ. Fails unless all are in sync, can be read
  // whole, and end together.
  Result<std::vector<StoredLog>> read_settled_replicas(const PartitionRecord& partition);

  // Where a node keeps its replica of a partition that is in the newest metadata.
  Result<std::string> find_replica(NodeId node, PartitionId partition, Layer layer = Layer::cache);
  Result<StoredLog> read_replica(NodeId node, PartitionId partition, Offset from = {});

 private:
  void observe(NodeId id, Image image);
  void adopt(Image image);

  Stage& stage_;
  std::deque<SimNode> nodes_;
  std::map<NodeId, MetadataIndex> last_observed_;
  MetadataHistory history_;
  Image newest_;
  std::uint64_t elections_ = 0;
};

}  // namespace paceline::sim
