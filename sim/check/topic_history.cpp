#include "sim/check/topic_history.h"

#include "base/ranges.h"
#include "base/text.h"
#include "sim/world/scheduler.h"

namespace paceline::sim {

TopicHistory::TopicHistory(std::string topic, Excuses excuses)
    : topic_(std::move(topic)), excuses_(std::move(excuses)) {}

WriteId TopicHistory::add_write(const Write& write) {
  writes_.push_back(write);
  return WriteId{std::ssize(writes_) - 1};
}

Result<> TopicHistory::on_delivery(WriteId id, Fate fate, std::optional<Offset> offset) {
  Write& write = writes_.at(static_cast<std::size_t>(id));
  if (std::exchange(write.fate, fate)) return failure("{} was reported twice", describe(id));
  if (const Offset* seen = find_in(committed_at_, id); seen && fate == Fate::not_written) {
    return failure("{} was refused for good, yet it was read at {}", describe(id),
                   place(write.partition, *seen));
  }
  if (fate != Fate::acknowledged) return {};
  ++writes_acknowledged_;
  if (!offset) return failure("{} was acknowledged without an offset", describe(id));
  if (write.acks != RequiredAcks::all) return {};
  TRY(commit(*offset, {id, "acknowledged"}));
  return check_acknowledged_in_order(id, *offset);
}

Result<> TopicHistory::on_consumed(std::int32_t partition, Offset offset, LeaderEpoch epoch,
                                   std::string_view value) {
  return commit(offset, {TRY(identify(partition, offset, value)), "consumed", epoch});
}

std::optional<Offset> TopicHistory::last_promised(std::int32_t partition) const {
  const Partition* known = find_in(partitions_, partition);
  if (known == nullptr || !known->last_promised || may_be_lost(known->last_promised->second)) {
    return std::nullopt;
  }
  return known->last_promised->first;
}

Result<WriteId> TopicHistory::identify(std::int32_t partition, Offset offset,
                                       std::string_view value) const {
  const auto id = write_named_in(value);
  if (!id || raw(*id) < 0 || raw(*id) >= std::ssize(writes_) ||
      write_of(*id).partition != partition || value != value_of(*id, write_of(*id).padding)) {
    return failure("{} holds {}, which nobody wrote there", place(partition, offset),
                   quoted(value));
  }
  if (write_of(*id).fate == Fate::not_written) {
    return failure("{} holds {}, which was refused for good", place(partition, offset),
                   describe(*id));
  }
  return *id;
}

Result<> TopicHistory::commit(Offset offset, Commitment commitment) {
  const WriteId id = commitment.write;
  const Write& write = write_of(id);
  Partition& partition = partitions_[write.partition];
  Commitment& earlier = partition.committed.try_emplace(offset, commitment).first->second;
  if (offset > last_promised(write.partition) && !may_be_lost(id)) {
    partition.last_promised = {offset, id};
  }
  if (earlier.write != id) {
    // News from a deposed leader can come late, so either of the two may be the one that was lost.
    if (!may_be_lost(earlier.write) && !may_be_lost(id)) {
      return failure("{} changed: {} was {} there, and then {} was {}",
                     place(write.partition, offset), describe(earlier.write), earlier.witness,
                     describe(id), commitment.witness);
    }
    if (may_be_lost(earlier.write)) earlier = commitment;
    ++losses_excused_;
  } else if (commitment.epoch) {
    TRY(check_epoch(offset, earlier, *commitment.epoch));
    earlier.epoch = commitment.epoch;
  }
  // A replica that starts afresh past an expired record knows nothing of that record's producer.
  const Offset first = committed_at_.try_emplace(id, offset).first->second;
  if (first != offset && is_deduplicated(id) && !may_be_lost(id) && !excuses_.retention) {
    return failure("{} was duplicated: it is at {} and at offset {}", describe(id),
                   place(write.partition, first), offset);
  }
  return {};
}

Result<> TopicHistory::check_epoch(Offset offset, const Commitment& commitment,
                                   LeaderEpoch epoch) const {
  if (commitment.epoch.value_or(epoch) == epoch || may_be_lost(commitment.write)) return {};
  return failure("{} changed: it was consumed with leader epoch {}, and then had {}",
                 place(write_of(commitment.write).partition, offset), *commitment.epoch, epoch);
}

Result<> TopicHistory::check_acknowledged_in_order(WriteId id, Offset offset) {
  const Write& write = write_of(id);
  if (write.idempotent && excuses_.forgets_producers) return {};
  auto& [previous, previous_offset] = partitions_[write.partition]
                                          .last_acknowledged.try_emplace(write.writer, id, offset)
                                          .first->second;
  if ((previous < id) != (previous_offset < offset) && !may_be_lost(std::min(previous, id))) {
    return failure("reordered: {} was acknowledged at {}, and {} at offset {}", describe(previous),
                   place(write.partition, previous_offset), describe(id), offset);
  }
  previous = id;
  previous_offset = offset;
  return {};
}

Result<> TopicHistory::check_final_log(std::int32_t partition, const LogContents& log) {
  if (log.start != Offset{0} && !excuses_.retention) {
    return failure("the log starts at {}, though nothing may expire", place(partition, log.start));
  }
  std::vector<WriteId> stored;
  stored.reserve(log.values.size());
  for (const std::string& value : log.values) {
    stored.push_back(TRY(identify(partition, log.start + std::ssize(stored), value)));
  }
  TRY(check_nothing_lost(partition, log, stored));
  return check_once_and_in_order(partition, log.start, stored);
}

Result<> TopicHistory::check_nothing_lost(std::int32_t partition, const LogContents& log,
                                          const std::vector<WriteId>& stored) {
  for (const auto& [offset, commitment] : partitions_[partition].committed) {
    if (offset < log.start) continue;
    const auto index = static_cast<std::size_t>(offset - log.start);
    if (index < stored.size() && stored[index] == commitment.write) {
      TRY(check_epoch(offset, commitment, log.epochs.at(index)));
      continue;
    }
    if (!may_be_lost(commitment.write)) {
      return failure("lost: {} was {} at {}, where the log now holds {}",
                     describe(commitment.write), commitment.witness, place(partition, offset),
                     index < stored.size() ? describe(stored[index]) : "nothing");
    }
    ++losses_excused_;
  }
  return {};
}

Result<> TopicHistory::check_once_and_in_order(std::int32_t partition, Offset start,
                                               const std::vector<WriteId>& stored) const {
  std::map<WriteId, Offset> offsets;
  std::map<WriterId, WriteId> newest;
  Offset next = start;
  for (const WriteId id : stored) {
    const Offset offset = std::exchange(next, successor(next));
    if (!is_deduplicated(id)) continue;
    if (const auto [first, is_new] = offsets.emplace(id, offset); !is_new) {
      return failure("{} was duplicated: it is at {} and at offset {}", describe(id),
                     place(partition, first->second), offset);
    }
    WriteId& previous = newest.try_emplace(write_of(id).writer, id).first->second;
    if (id < previous && !may_be_lost(id)) {
      return failure("reordered: {} holds {}, after {}", place(partition, offset), describe(id),
                     describe(previous));
    }
    previous = id;
  }
  return {};
}

bool TopicHistory::may_be_lost(WriteId id) const {
  return excuses_.allow_loss(write_of(id).partition, write_of(id).sent_at);
}

std::string TopicHistory::describe(WriteId id) const {
  const Write& write = write_of(id);
  const std::chrono::duration<double> sent = write.sent_at - Scheduler::origin;
  return fmt::format("write {} (writer {}, acks={}, sent at {:.6f})", id, write.writer, write.acks,
                     sent.count());
}

std::string TopicHistory::place(std::int32_t partition, Offset offset) const {
  return fmt::format("{}-{} offset {}", topic_, partition, offset);
}

}  // namespace paceline::sim
