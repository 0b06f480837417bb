#include "sim/faults/rot.h"

#include "base/crc32c.h"
#include "base/ranges.h"
#include "sim/check/stored_voter.h"
#include "sim/run/choose.h"
#include "storage/sealed_file.h"

namespace paceline::sim {
namespace {

// For late timers, and for a range that was queued at a socket while it was hot.
constexpr Duration cooling_margin = 1500ms;
constexpr Offset any_offset{INT64_MAX};

// The base offset, the length, the leader epoch and the magic byte lie outside the checksum.
constexpr std::size_t unchecked_header_size = BatchHeader::magic_position + 1;

Duration cooling_time_of(const Plan& plan) {
  return (2 * plan.shared_millis("log.flush.offset.checkpoint.interval.ms")) + cooling_margin;
}

}  // namespace

Rot::Rot(FaultContext& context, DamageLimit& limit, NodeFaults& nodes)
    : context_(context),
      limit_(limit),
      nodes_(nodes),
      random_(context.random),
      cooling_time_(cooling_time_of(context.stage.plan)) {}

void Rot::strike() {
  const auto partition = context_.any_replicated_partition();
  if (!partition || !has_one_victim(context_.stage.plan.hazard) || random_.one_in(10)) {
    const std::vector<SimNode*> controllers = context_.controllers();
    return rot_quorum_file(*any_in(random_, controllers));
  }
  SimNode* node = limit_.current_victim();
  if (node == nullptr || random_.one_in(2)) {
    node = &context_.cluster.node(random_.one_in(3) ? context_.any_follower_of(*partition)
                                                    : *partition->leader);
  }
  // Few segments are large enough to have an index, so the chance is taken more often.
  if (random_.one_in(2) && rot_an_index(*node, partition->id)) return;
  const std::uint64_t roll = random_.below(10);
  if (roll < 2) return rot_small_file(*node, partition->id);
  if (roll < 5 || cooling_time_ > 20s) {
    return nodes_.take_down(*node,
                            [this, node, id = partition->id] { rot_stopped_replica(*node, id); });
  }
  roll < 8 ? rot_running_replica(*node, partition->id) : rot_several_replicas(*partition);
}

void Rot::rot_running_replica(SimNode& node, PartitionId partition) {
  auto target = pick(node, partition, {}, any_offset);
  if (!target) return;
  context_.after(cooling_time_, [this, partition, target = std::move(*target)] {
    if (!is_still_there(target) || !limit_.claim_for_rot(*target.node)) return;
    damage(target);
    invite_reader(partition);
  });
}

void Rot::rot_stopped_replica(SimNode& node, PartitionId partition) {
  std::string path;
  const Inode* directory = directory_of(node, partition, path);
  if (directory == nullptr) return;
  const std::vector<SegmentFile> segments = segments_in(*directory);
  if (segments.size() > 2 && random_.one_in(6)) {
    if (!limit_.claim_for_rot(node)) return;
    path += '/' + segments[random_.between<std::size_t>(1, segments.size() - 2)].name;
    context_.stage.timeline.note("rot on {}: {} vanishes", node.host().name(), path);
    node.losses().may_hold_rot = true;
    return node.host().disk().erase(path);
  }
  const auto target = pick(node, partition, {}, any_offset);
  if (target && limit_.claim_for_rot(node)) damage(*target);
}

void Rot::rot_last_batch(SimNode& node, PartitionId partition) {
  const auto target = pick(node, partition, {}, any_offset, true);
  if (target && limit_.claim_for_rot(node)) flip_bit_in(*target, target->batches.back());
}

// Each replica at another batch, and all below a checkpoint, so that none can pass for a torn tail.
void Rot::rot_several_replicas(const PartitionRecord& partition) {
  const auto committed = context_.last_promised(partition.id);
  if (!committed || partition.isr.size() < partition.replicas.size()) return;
  Offset from{};
  Offset below = *committed;
  for (const NodeId id : partition.replicas) {
    std::string path;
    const Inode* directory = directory_of(context_.cluster.node(id), partition.id, path);
    if (directory == nullptr || segments_in(*directory).empty()) return;
    from = std::max(from, segments_in(*directory).front().base);
    below = std::min(below, checkpointed_end(context_.cluster.node(id), partition.id));
  }
  std::map<Offset, std::pair<Target, PlacedBatch>> picked;
  for (const NodeId id : partition.replicas) {
    const auto target = pick(context_.cluster.node(id), partition.id, from, below);
    if (!target) continue;
    const PlacedBatch& batch = any_in(random_, target->batches);
    picked.try_emplace(batch.header.base_offset, *target, batch);
  }
  context_.after(cooling_time_, [this, id = partition.id, picked = std::move(picked)]() mutable {
    std::vector<NodeId> victims;
    std::erase_if(picked, [&](const auto& entry) {
      const Target& target = entry.second.first;
      return !is_still_there(target) || checkpointed_end(*target.node, id) <= entry.first;
    });
    for (const auto& [offset, spot] : picked) victims.push_back(spot.first.node->plan().id);
    if (victims.empty() || !limit_.claim_several(victims)) return;
    for (const auto& [offset, spot] : picked) flip_bit_in(spot.first, spot.second);
    invite_reader(id);
  });
}

// Returns whether the replica has one.
bool Rot::rot_an_index(SimNode& node, PartitionId partition) {
  std::string path;
  const Inode* directory = directory_of(node, partition, path);
  if (directory == nullptr) return false;
  std::vector<std::string> indexes;
  for (const auto& [name, file] : directory->entries) {
    if (name.contains(".idx") && file->contents.synced_size() > 0)
      indexes.push_back(fmt::format("{}/{}", path, name));
  }
  if (indexes.empty()) return false;
  flip_any_bit(node, any_in(random_, indexes), partition);
  return true;
}

// Each kind of file is as likely as the next, however many there are of it.
void Rot::rot_small_file(SimNode& node, PartitionId partition) {
  std::string path;
  if (directory_of(node, partition, path) == nullptr) return;
  std::map<std::string_view, std::vector<std::string>> files;
  for (const std::string& directory : united(node.log_directories(), {path})) {
    const Inode* inode = node.host().disk().inspect(directory);
    if (inode == nullptr) continue;
    for (const auto& [name, file] : inode->entries) {
      for (const char* kind : {".checkpoint", "flushed", "high-watermarks", "clean-stop"}) {
        if (name.contains(kind) && file->contents.synced_size() > 0) {
          files[kind].push_back(fmt::format("{}/{}", directory, name));
        }
      }
    }
  }
  if (files.empty()) return;
  const auto kind =
      std::next(files.begin(), random_.between<std::ptrdiff_t>(0, std::ssize(files) - 1));
  flip_any_bit(node, any_in(random_, kind->second), partition);
}

void Rot::flip_any_bit(SimNode& node, const std::string& path, PartitionId partition) {
  if (!limit_.claim_for_rot(node)) return;
  flip_bit(node, path, random_.below(node.host().disk().contents_of(path).synced_size()));
  invite_reader(partition);
}

// Damage to a later record with nothing after it cannot be told from a write that was torn, and so
// was never acknowledged.
void Rot::rot_quorum_file(SimNode& node) {
  if (!limit_.may_lose_quorum_file(node)) return;
  nodes_.take_down(node, [this, &node] {
    const std::string path = node.plan().metadata_directory() + "/quorum";
    const Inode* file = node.host().disk().inspect(path);
    if (file == nullptr || file != node.host().disk().inspect(path, Layer::platter) ||
        !limit_.may_lose_quorum_file(node)) {
      return;
    }
    const FileContents& contents = file->contents;
    auto ends = StoredVoter::read(contents.cached().substr(0, contents.synced_size())).record_ends;
    if (ends.size() > 1) ends.pop_back();
    if (!ends.empty()) flip_bit(node, path, random_.below(ends.back()));
  });
}

const Inode* Rot::directory_of(SimNode& node, PartitionId partition, std::string& path) {
  if (context_.cluster.metadata().find_partition(partition) == nullptr) return nullptr;
  const auto found = context_.cluster.find_replica(node.plan().id, partition);
  return found ? node.host().disk().inspect(path = *found) : nullptr;
}

std::optional<Rot::Target> Rot::pick(SimNode& node, PartitionId partition, Offset from,
                                     Offset below, bool newest) {
  std::string path;
  const Inode* directory = directory_of(node, partition, path);
  if (directory == nullptr) return std::nullopt;
  std::vector<SegmentFile> segments = segments_in(*directory);
  if (segments.empty()) return std::nullopt;
  const Offset last_base = segments.back().base;
  std::erase_if(segments, [&](const SegmentFile& segment) {
    return segment.base >= below || segment.contents->synced_size() == 0;
  });
  if (segments.empty()) return std::nullopt;
  const SegmentFile& segment =
      newest || random_.one_in(3) ? segments.back() : any_in(random_, segments);
  const std::string_view synced =
      segment.contents->cached().substr(0, segment.contents->synced_size());
  std::vector<PlacedBatch> batches = sound_batches_in(synced);
  if (batches.empty()) return std::nullopt;

  // A growing segment cools from one index entry to the next.
  const Image& metadata = context_.cluster.metadata();
  const std::size_t hot_bytes = node.is_running() && segment.base == last_base
                                    ? metadata.topic_layers(*metadata.find_topic(partition.topic))
                                          .size("index.interval.bytes")
                                    : 0;
  std::erase_if(batches, [&, last = batches.back().position](const PlacedBatch& batch) {
    return batch.position + hot_bytes > last || batch.header.base_offset < from ||
           batch.header.end_offset() > below;
  });
  if (batches.empty()) return std::nullopt;
  const std::size_t end = batches.back().end();
  return Target{
      .node = &node,
      .path = path + '/' + segment.name,
      .batches = std::move(batches),
      .checksum = crc32c(as_bytes(synced.substr(0, end))),
      .is_whole_file = segment.base != last_base && end == segment.contents->cached().size(),
      .picked_at = context_.stage.world.now()};
}

bool Rot::is_still_there(const Target& target) const {
  const SimNode& node = *target.node;
  const Inode* file = node.host().disk().inspect(target.path);
  const std::size_t end = target.batches.back().end();
  return (!node.is_running() ||
          (node.is_serving() && node.undisturbed_since() < target.picked_at)) &&
         file != nullptr && file->contents.synced_size() >= end &&
         crc32c(as_bytes(file->contents.cached().substr(0, end))) == target.checksum;
}

// Of a checkpoint that no truncation can take away.
Offset Rot::checkpointed_end(SimNode& node, PartitionId partition) {
  std::string path;
  const Inode* directory = directory_of(node, partition, path);
  Offset end{};
  if (directory == nullptr) return end;
  for (const auto& [name, file] : directory->entries) {
    const auto offset = offset_named(name, ".checkpoint");
    if (offset && offset <= context_.last_promised(partition) &&
        unseal(Bytes::copy_of(as_bytes(file->contents.cached())))) {
      end = *offset;
    }
  }
  return end;
}

void Rot::damage(const Target& target) {
  SimNode& node = *target.node;
  // The last batch may be one that no other replica has.
  const PlacedBatch& batch =
      random_.one_in(4) ? target.batches.back() : any_in(random_, target.batches);
  if (random_.one_in(2)) return flip_bit_in(target, batch);
  node.losses().may_hold_rot = true;
  FileContents& contents = node.host().disk().contents_of(target.path);
  const std::size_t position = batch.position + random_.below(batch.header.size);
  if (random_.one_in(2) && (target.is_whole_file || !node.is_running())) {
    const std::size_t size = random_.one_in(3) ? batch.position : position;
    context_.stage.timeline.note("rot on {}: {} is cut to {} bytes, at offset {}",
                                 node.host().name(), target.path, size, batch.header.base_offset);
    return contents.lose_from(size);
  }
  const std::size_t begin = position / sector_size * sector_size;
  const std::size_t end = std::min(begin + sector_size, target.batches.back().end());
  context_.stage.timeline.note("rot on {}: bytes {} to {} of {} are zeroed, around offset {}",
                               node.host().name(), begin, end, target.path,
                               batch.header.base_offset);
  contents.zero({begin, end});
}

void Rot::flip_bit_in(const Target& target, const PlacedBatch& batch) {
  target.node->losses().may_hold_rot = true;
  const std::size_t byte =
      random_.below(random_.one_in(3) ? unchecked_header_size : batch.header.size);
  context_.stage.timeline.note("rot on {}: byte {} of the batch at offset {}",
                               target.node->host().name(), byte, batch.header.base_offset);
  flip_bit(*target.node, target.path, batch.position + byte);
}

void Rot::flip_bit(SimNode& node, const std::string& path, std::size_t position) {
  const unsigned bit = random_.between(0U, 7U);
  context_.stage.timeline.note("rot on {}: bit {} of byte {} of {} flips", node.host().name(), bit,
                               position, path);
  node.host().disk().contents_of(path).flip_bit(position, bit);
}

// So that a consumer often gets there before the scrub does.
void Rot::invite_reader(PartitionId partition) {
  for (TopicWorkload& topic : context_.topics) {
    if (topic.last_promised(partition) && !random_.one_in(3)) topic.read_from_start();
  }
}

}  // namespace paceline::sim
