#include "shard/replica_store.h"

#include "base/marks.h"
#include "base/ranges.h"

namespace paceline {

ReplicaStore::ReplicaStore(ShardContext& context, std::function<void(PartitionId)> try_again)
    : context_(context),
      try_again_(std::move(try_again)),
      producers_(context, replicas_),
      close_soon_(context.loop, [this] { close_doomed(); }),
      retry_closed_(context.loop, [this] { retry_closed(); }),
      look_for_room_(context.loop, [this] { look_for_room(); }) {}

Result<> ReplicaStore::recover(const LogLocation& location, Log::Settings settings,
                               Offset high_watermark) {
  if (!context_.directory_at(location.root).has_failed) {
    auto log = Log::open(context_.files, location, std::move(settings), context_.loop.wall_time(),
                         context_.most_producers);
    if (log) {
      adopt(std::move(*log), high_watermark);
      return {};
    }
    if (!is_disk_failure(log.error()) && !is_out_of_space(log.error()))
      return std::unexpected(log.error());
    note_failure(location, log.error());
  }
  closed_[location.id] = {location, high_watermark};
  return {};
}

Replica& ReplicaStore::adopt(std::unique_ptr<Log> log, Offset high_watermark) {
  for (const std::string& repair : log->take_repairs())
    context_.logger.warn("{}: {}", log->location().directory(), repair);
  const PartitionId id = log->location().id;
  ReplicaOwner& owner = *this;
  Replica& replica = *(replicas_[id] = std::make_unique<Replica>(context_, owner, flushes_,
                                                                 std::move(log), high_watermark));
  producers_.note_opened(replica);
  if (replica.log().is_damaged()) on_suspicion(replica);
  return replica;
}

void ReplicaStore::begin_upkeep() {
  scrubber_.emplace(context_, replicas_);
  mender_.emplace(context_, replicas_, *this);
  cleaner_.emplace(context_, replicas_, *this);
  for (const auto& [id, replica] : replicas_) {
    if (replica->log().is_damaged()) on_suspicion(*replica);
  }
}

void ReplicaStore::end_upkeep() {
  scrubber_.reset();
  mender_.reset();
  cleaner_.reset();
}

void ReplicaStore::on_suspicion(Replica& replica) {
  if (scrubber_) scrubber_->investigate(replica.id());
}

void ReplicaStore::on_holes(Replica& replica) {
  if (mender_) mender_->attend_to(replica.id());
}

std::optional<LogLocation> ReplicaStore::place(const Topic& topic, PartitionId id) const {
  const auto& directories = context_.directories;
  std::optional<LogLocation> full;
  for (std::size_t step = 0; step < directories.size(); ++step) {
    const LogDirectory& directory =
        directories[(id.topic.low + static_cast<std::size_t>(id.index) + step) %
                    directories.size()];
    if (directory.has_failed) continue;
    if (!directory.is_full()) return LogLocation{directory.path(), topic.name, id};
    if (!full) full = {directory.path(), topic.name, id};
  }
  return full;
}

// A partition that was moved away and back may have left its log behind, or may get it back from a
// power cut. Two logs of one partition would stop the next start.
std::optional<LogLocation> ReplicaStore::place_arrival(const Topic& topic, PartitionId id) {
  for (LogDirectory& directory : context_.directories) {
    if (directory.has_failed) {
      context_.complain(
          fmt::format("{}-{} is offline here", topic.name, id.index),
          {fmt::format("{} has failed, and may hold an earlier copy", directory.path())});
      return std::nullopt;
    }
    LogLocation location{directory.path(), topic.name, id};
    const auto marker = context_.disk.open(location.topic_marker(), OpenMode::existing);
    if (marker || !is_missing(marker.error())) return location;
    if (const Result<> synced = sync_names(context_.disk, directory.path()); !synced) {
      note_failure(location, synced.error());
      return location;
    }
  }
  return place(topic, id);
}

Replica* ReplicaStore::find_or_open(const PartitionRecord& record, const Topic& topic,
                                    Log::Settings settings, bool may_be_hidden) {
  if (Replica* replica = find_replica(replicas_, record.id)) return replica;
  const auto [entry, is_new] = closed_.try_emplace(record.id);
  Closed& closed = entry->second;
  if (is_new && !may_be_hidden) {
    const bool may_have_been_here =
        record.leader_epoch > LeaderEpoch{0} && context_.directories.size() > 1;
    closed.location =
        may_have_been_here ? place_arrival(topic, record.id) : place(topic, record.id);
  }
  if (!closed.location || context_.directory_at(closed.location->root).has_failed) return nullptr;
  if (!is_new) {
    // It may open with less than it had, so first the controller must have stopped counting on it.
    if (!contains(record.offline, context_.self)) return nullptr;
    if (context_.loop.now() < closed.next_try) {
      retry_closed_.arm_by(closed.next_try);
      return nullptr;
    }
  }
  const auto opened = open(closed, std::move(settings));
  if (!opened) {
    note_failure(*closed.location, opened.error());
    closed.next_try = schedule_next_try(record.id);
    retry_closed_.arm_by(closed.next_try);
    return nullptr;
  }
  if (!is_new) {
    reached(Mark::replica_reopened);
    context_.logger.info("{}: the log is open again", (*opened)->name());
  }
  closed_.erase(entry);
  return *opened;
}

Result<Replica*> ReplicaStore::open(const Closed& closed, Log::Settings settings) {
  const LogLocation& location = closed.location.value_or(LogLocation{});
  // Creating the log would also bring back a directory that has vanished, without its identity.
  TRY(fatally(probe_directory(context_.disk, location.root)));
  const Timestamp now = context_.loop.wall_time();
  auto log =
      TRY(Log::create(context_.files, location, std::move(settings), now, context_.most_producers));
  if (closed.cut_at) TRY(log->truncate(*closed.cut_at, now));
  Replica& replica = adopt(std::move(log), closed.high_watermark);
  // What recovery has read counts as unflushed, and no write may come to prompt a flush.
  replica.keeper().review();
  return &replica;
}

void ReplicaStore::note_failure(const LogLocation& location, const Error& reason) {
  LogDirectory& directory = context_.directory_at(location.root);
  if (is_disk_failure(reason)) {
    context_.fail_directory(directory, reason);
    return close_soon_.request();
  }
  context_.complain(fmt::format("{}-{} is offline here", location.topic, location.id.index),
                    reason);
}

void ReplicaStore::close(Replica& replica, const Error& reason, std::optional<Offset> cut_at) {
  // Each loss is logged, however many other complaints there are.
  if (cut_at) {
    context_.logger.error("{}: {}", replica.name(), reason.message);
  } else {
    note_failure(replica.log().location(), reason);
  }
  doomed_.try_emplace(replica.id(), cut_at);
  close_soon_.request();
}

void ReplicaStore::close_now(Replica& replica, const Error& reason) {
  note_failure(replica.log().location(), reason);
  put_away(replica.id(), std::nullopt);
}

void ReplicaStore::on_directory_failed(const std::string& path) {
  context_.directory_at(path).has_failed = true;
  close_doomed();
}

void ReplicaStore::close_doomed() {
  for (const auto& [id, replica] : replicas_) {
    if (replica->directory().has_failed) doomed_.try_emplace(id);
  }
  for (const auto& [id, cut_at] : std::exchange(doomed_, {})) put_away(id, cut_at);
}

void ReplicaStore::put_away(PartitionId id, std::optional<Offset> cut_at) {
  auto entry = replicas_.extract(id);
  if (!entry) return;
  Replica& replica = *entry.mapped();
  replica.resign();
  closed_[id] = {replica.log().location(), replica.high_watermark(), cut_at, schedule_next_try(id)};
  context_.report(ConditionReport{id, ReplicaCondition::offline});
  // The record may show it offline already, and then no new one would come to prompt a try.
  retry_closed_.arm_by(closed_[id].next_try);
  if (Task waiter = replica.keeper().take_flush_waiter()) waiter();
}

Instant ReplicaStore::schedule_next_try(PartitionId id) {
  constexpr Duration forgiven_after = 60s;
  Failures& failures = failures_[id];
  const Instant now = context_.loop.now();
  if (now - std::exchange(failures.latest, now) > forgiven_after) failures.count = 0;
  return now + back_off(500ms, failures.count++);
}

void ReplicaStore::retry_closed() {
  std::vector<PartitionId> ids;
  ids.reserve(closed_.size());
  for (const auto& [id, closed] : closed_) ids.push_back(id);
  std::ranges::for_each(ids, try_again_);
}

void ReplicaStore::remove_if_unassigned(PartitionId id) {
  const PartitionRecord* record = context_.image.find_partition(id);
  if (record != nullptr && contains(record->replicas, context_.self)) return;
  if (Replica* replica = find_replica(replicas_, id)) {
    replica->resign();
    retire(replica->log().location());
    replicas_.erase(id);
  }
  if (const auto closed = closed_.extract(id); closed && closed.mapped().location)
    retire(*closed.mapped().location);
  failures_.erase(id);
}

void ReplicaStore::remove_unassigned() {
  std::vector<PartitionId> ids;
  ids.reserve(replicas_.size() + closed_.size());
  for (const auto& [id, replica] : replicas_) ids.push_back(id);
  for (const auto& [id, closed] : closed_) ids.push_back(id);
  for (const PartitionId id : ids) remove_if_unassigned(id);
}

void ReplicaStore::retire(const LogLocation& location) {
  if (context_.directory_at(location.root).has_failed) return;
  const auto retired = retire_log(context_.disk, location);
  if (!retired) {
    if (!is_missing(retired.error())) context_.complain(location.directory(), retired.error());
    return;
  }
  context_.loop.compute([&disk = context_.disk, path = *retired] { return disk.remove(path); },
                        [&logger = context_.logger](const Result<>& removed) {
                          if (!removed) logger.warn("{}", removed.error().message);
                        });
}

void ReplicaStore::look_for_room() {
  for (LogDirectory& directory : context_.directories) {
    if (!directory.is_full() || directory.has_failed) continue;
    directory.look_for_room();
    if (directory.is_full()) on_disk_full();
    for (const auto& [id, replica] : replicas_) {
      if (&replica->directory() != &directory) continue;
      // Whoever has just lowered a topic's retention should not have to wait for the next check.
      if (directory.is_full() && scrubber_) replica->keeper().apply_retention();
      if (!directory.is_full()) replica->on_room();
    }
  }
}

}  // namespace paceline
