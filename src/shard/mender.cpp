#include "shard/mender.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "metadata/shard_of.h"

namespace paceline {

Mender::Mender(ShardContext& context, const ReplicaTable& replicas, ReplicaOwner& owner)
    : context_(context),
      replicas_(replicas),
      owner_(owner),
      advance_(context.loop, [this] { advance(); }) {}

void Mender::Round::move_to(Offset next) {
  if (std::exchange(offset, next) == next) return;
  asked.clear();
  lacking.clear();
  unlike.clear();
}

void Mender::attend_to(PartitionId partition) {
  appointments_[partition].due = context_.loop.now();
  if (!round_) advance_.arm({});
}

void Mender::advance() {
  if (round_) {
    Replica* replica = find_replica(replicas_, round_->partition);
    if (replica != nullptr && !round_->log.expired() && ask_next_peer(*round_, *replica)) return;
    if (replica != nullptr && replica->log().hole_from(Offset{}) != nullptr) {
      if (round_->failed_before == 1) {
        context_.logger.error("{}: no other replica can supply the damaged offsets yet",
                              replica->name());
      }
      appointments_.try_emplace(round_->partition,
                                context_.loop.now() + back_off(250ms, round_->failed_before),
                                std::min(round_->failed_before + 1, 100));
    }
    link_.reset();
    round_.reset();
  }
  begin_round();
}

void Mender::begin_round() {
  const auto next = std::ranges::min_element(appointments_, {},
                                             [](const auto& entry) { return entry.second.due; });
  if (next == appointments_.end()) return;
  advance_.arm_at(next->second.due);
  if (next->second.due > context_.loop.now()) return;
  if (const Replica* replica = find_replica(replicas_, next->first))
    round_ = {next->first, replica->log().watch(), next->second.failed_rounds};
  appointments_.erase(next);
}

// False if the round is over.
bool Mender::ask_next_peer(Round& round, Replica& replica) {
  const Image& image = context_.image;
  const PartitionRecord* record = image.find_partition(round.partition);
  const Log& log = replica.log();
  for (const Hole* hole = nullptr;
       record != nullptr && (hole = log.hole_from(round.offset)) != nullptr;
       round.move_to(hole->to.offset)) {
    round.move_to(hole->from.offset);
    for (const NodeId peer : without(united(record->isr, record->replicas), round.unreachable)) {
      if (peer == context_.self || contains(round.asked, peer) || !image.is_active(peer)) continue;
      if (!link_ || link_->peer() != peer) {
        const auto shards =
            static_cast<std::size_t>(image.find_broker(peer)->description.shard_count);
        link_.emplace(
            context_, peer, shard_of(log.location().topic, round.partition.index, shards),
            [this, peer](std::optional<RepairReply> reply) { on_reply(peer, std::move(reply)); });
      }
      round.asked.push_back(peer);
      link_->ask({round.partition, round.offset,
                  log.epochs().epoch_at(round.offset).value_or(LeaderEpoch{-1}), hole->to.offset});
      return true;
    }
    if (give_up_if_uncommitted(round, replica, *record) ||
        copy_again_if_compacted(round, replica, *record))
      return false;
  }
  return false;
}

void Mender::on_reply(NodeId peer, std::optional<RepairReply> reply) {
  advance_.arm({});
  if (!round_ || round_->log.expired()) return;
  if (!reply) return round_->unreachable.push_back(peer);
  if (reply->never_had_it) return round_->lacking.push_back(peer);
  Replica& replica = *find_replica(replicas_, round_->partition);
  const Offset from = round_->offset;
  if (reply->is_compacted || from < replica.log().compaction().rewritten_end)
    return round_->unlike.push_back(peer);
  const Offset filled = replica.fill_hole(from, reply->records.flatten());
  if (filled == from) return;
  reached(Mark::damage_repaired);
  context_.logger.info("{}: repaired offsets {} to {} from broker {}", replica.name(), from,
                       filled - 1, peer);
  round_->move_to(filled);
}

// Followers cannot get past a hole in records that only their leader ever had, so nothing more
// would be committed. Within the promises those records were never committed either, and may go.
bool Mender::give_up_if_uncommitted(const Round& round, Replica& replica,
                                    const PartitionRecord& record) {
  // The first round leaves the controller time to move leadership, which solves it more gently.
  if (replica.leadership() == nullptr || round.offset < replica.high_watermark() ||
      round.failed_before == 0)
    return false;
  const std::vector<NodeId> whole = united(record.isr, record.elr);
  const bool is_uncommitted = without(whole, round.lacking).size() < whole.size();
  // These may have lost it, and then so has everyone.
  const bool is_nowhere =
      !record.last_known.empty() && without(record.last_known, round.lacking).empty();
  if (!is_uncommitted && !is_nowhere) return false;
  reached(Mark::damaged_uncommitted_tail_cut);
  owner_.close(
      replica,
      {fmt::format(
          "offset {} is damaged and no other replica has it, so the log is cut there from {}; {}",
          round.offset, replica.log().end(),
          is_uncommitted ? "those records were never committed"
                         : "acknowledged records may be lost if other replicas lost data too")},
      round.offset);
  return true;
}

// This gives up the sound records after the hole too, so it waits until they are safe elsewhere.
bool Mender::copy_again_if_compacted(const Round& round, Replica& replica,
                                     const PartitionRecord& record) {
  const std::vector<NodeId> sound =
      without(record.replicas, united(record.damaged, {context_.self}));
  const std::vector<NodeId> copies =
      without(sound, united(without(sound, record.isr), round.unreachable));
  if (!record.leader || !contains(copies, *record.leader) ||
      !contains(round.unlike, *record.leader) ||
      std::ssize(copies) < std::min<std::ptrdiff_t>(record.min_isr, std::ssize(sound)))
    return false;
  reached(Mark::compacted_log_copied_again);
  owner_.close(replica,
               {fmt::format("offset {} is damaged and compacted, so the log is copied again from "
                            "there from broker {}",
                            round.offset, *record.leader)},
               round.offset);
  return true;
}

}  // namespace paceline
