#include "sim/faults/damage_limit.h"

#include "base/ranges.h"
#include "base/text.h"
#include "sim/check/stored_voter.h"

namespace paceline::sim {
namespace {

bool is_sound_voter(const SimNode& node) {
  const Inode* file =
      node.host().disk().inspect(node.plan().metadata_directory() + "/quorum", Layer::platter);
  if (file == nullptr) return false;
  const StoredVoter voter = StoredVoter::read(file->contents.in(Layer::platter));
  return voter.may_vote && !voter.is_damaged;
}

}  // namespace

bool DamageLimit::claim_cache(SimNode& node) {
  if (!node.plan().is_broker) return true;
  if (hazard_ == Hazard::one_victim) return claim_as_victim(node);
  // A power cut can make rot look like a torn tail, and then more than its one batch is cut.
  return hazard_ != Hazard::none && (victims_.size() <= 1 || release_victims());
}

bool DamageLimit::claim_for_rot(SimNode& broker) {
  return has_one_victim(hazard_) && claim_as_victim(broker);
}

bool DamageLimit::claim_several(const std::vector<NodeId>& brokers) {
  if (!has_one_victim(hazard_) || !release_victims()) return false;
  victims_ = {brokers.begin(), brokers.end()};
  return true;
}

bool DamageLimit::claim_for_wipe(SimNode& broker) {
  return excuses_losses(hazard_) || claim_for_rot(broker);
}

bool DamageLimit::may_lose_quorum_file(const SimNode& controller) {
  const std::vector<SimNode*> voters = context_.controllers();
  const auto others_sound = std::ranges::count_if(
      voters, [&](const SimNode* node) { return node != &controller && is_sound_voter(*node); });
  return 2 * others_sound > std::ssize(voters);
}

SimNode* DamageLimit::current_victim() {
  return victims_.size() == 1 ? &context_.cluster.node(*victims_.begin()) : nullptr;
}

bool DamageLimit::claim_as_victim(const SimNode& broker) {
  if (current_victim() == &broker) return true;
  if (!release_victims()) return false;
  victims_ = {broker.plan().id};
  return true;
}

bool DamageLimit::release_victims() {
  if (victims_.empty()) return true;
  Cluster& cluster = context_.cluster;
  cluster.observe();
  bool whole =
      std::ranges::all_of(victims_, [&](NodeId id) { return is_back_in_sync(cluster.node(id)); });
  cluster.metadata().for_each_partition(
      [&](const PartitionRecord& partition) { whole = whole && is_whole(partition); });
  if (!whole) return false;
  for (const NodeId id : std::exchange(victims_, {})) {
    context_.stage.timeline.note("the replicas on {} are whole again", host_of(id));
    SimNode::Losses& losses = cluster.node(id).losses();
    losses.held_rot_earlier |= std::exchange(losses.may_hold_rot, false);
  }
  return true;
}

// The disks cannot show a record that is committed while its acknowledgement is still on its way.
// That is why the metadata is asked too, which only ever puts the next fault off.
bool DamageLimit::is_back_in_sync(const SimNode& broker) const {
  const Image& metadata = context_.cluster.metadata();
  bool in_sync = broker.is_serving() && broker.is_active_in(metadata) &&
                 !broker.any_volume(&Volume::is_failing) && !broker.has_met_disk_failure();
  metadata.for_each_partition([&](const PartitionRecord& partition) {
    const NodeId id = broker.plan().id;
    in_sync &= !contains(partition.replicas, id) || contains(partition.isr, id);
  });
  return in_sync;
}

bool DamageLimit::is_whole(const PartitionRecord& partition) {
  const Image& metadata = context_.cluster.metadata();
  const bool is_compacted = metadata.topic_layers(*metadata.find_topic(partition.id.topic))
                                .text("cleanup.policy")
                                .contains("compact");
  std::vector<StoredLog> logs;
  for (const NodeId id : partition.replicas) {
    auto log = context_.cluster.read_replica(id, partition.id);
    if (!log) return false;
    const auto agrees = [&](const StoredLog& other) { return !!check_agreement(*log, other); };
    if (!is_compacted && !std::ranges::all_of(logs, agrees)) return false;
    if (victims_.contains(id) &&
        (log->end() <= context_.last_promised(partition.id) ||
         (has_flushing(hazard_) && !is_whole_on_platter(id, partition.id)))) {
      return false;
    }
    logs.push_back(std::move(*log));
  }
  return true;
}

// Or a power cut could undo a repair while another broker is the victim.
bool DamageLimit::is_whole_on_platter(NodeId node, PartitionId partition) {
  const auto path = context_.cluster.find_replica(node, partition, Layer::platter);
  if (!path) return false;
  const Inode& directory =
      *context_.cluster.node(node).host().disk().inspect(*path, Layer::platter);
  const std::vector<SegmentFile> cached = segments_in(directory);
  const std::vector<SegmentFile> durable = segments_in(directory, Layer::platter);
  return std::ranges::all_of(cached, [&](const SegmentFile& segment) {
    const FileContents& contents = *segment.contents;
    if (&segment == &cached.back()) {
      return contents.synced_size() >= contents.in(Layer::platter).size();
    }
    return contents.synced_size() == contents.cached().size() &&
           std::ranges::count(durable, &contents, &SegmentFile::contents) > 0;
  });
}

}  // namespace paceline::sim
