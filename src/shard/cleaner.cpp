#include "shard/cleaner.h"

#include "shard/leadership.h"
#include "storage/compaction_pass.h"
#include "storage/segment_swap.h"

namespace paceline {
namespace {

// Flushes and cold reads share the pool.
constexpr std::size_t bytes_per_compaction_step = 4 * mib;

Duration rest_between_rounds(const ShardContext& context) {
  return std::max<Duration>(context.live_settings().millis("log.cleaner.backoff.ms"), 10ms);
}

// A follower that is still copying would have to start again if a tombstone went before it got
// there.
Offset purge_limit_of(const Replica& replica) {
  Offset limit = replica.log().end();
  if (replica.leadership() == nullptr) return limit;
  const PartitionLeader& leader = replica.leadership()->state();
  for (const NodeId id : leader.record().replicas) {
    if (const auto log = leader.log_of(id)) limit = std::min(limit, log->end);
  }
  return limit;
}

std::optional<double> need_of(const Replica& replica, Timestamp now) {
  return replica.log().need_of_compaction(now, purge_limit_of(replica));
}

// A draft must not take the space that is kept for metadata, or the last that producers could use.
bool has_room_for_a_step(Replica& replica) {
  return replica.directory().can_spare(
      std::min<std::uint64_t>(bytes_per_compaction_step, replica.log().size()));
}

bool can_be_compacted(Replica& replica) {
  const Log& log = replica.log();
  return !log.is_damaged() && log.settings().compaction && !replica.directory().has_failed;
}

// Retention and followers may have moved since the plan was made.
bool can_take(const Replica& replica, const CompactedSegment& compacted) {
  const Log& log = replica.log();
  return compacted.summary.base >= log.start() &&
         compacted.purged_end <= std::max(log.compaction().purged_end, purge_limit_of(replica));
}

Result<Log::UnlinkedFiles> take_step_of_swap(Log& log, const CompactedSegment& compacted) {
  if (log.is_swapping()) return log.continue_swap();
  TRY(log.swap_in(compacted));
  return Log::UnlinkedFiles{};
}

}  // namespace

struct Cleaner::Job {
  CompactionPass pass;
  std::weak_ptr<const void> log;
  Result<std::optional<CompactedSegment>> result;
};

Cleaner::Cleaner(ShardContext& context, const ReplicaTable& replicas, ReplicaOwner& owner)
    : context_(context),
      replicas_(replicas),
      owner_(owner),
      next_round_(context.loop, [this] { begin_round(); }) {
  next_round_.arm(rest_between_rounds(context));
}

void Cleaner::on_settings_changed() {
  if (next_round_.armed()) next_round_.arm_within(rest_between_rounds(context_));
}

void Cleaner::begin_round() {
  const Timestamp now = context_.loop.wall_time();
  std::multimap<double, PartitionId, std::greater<>> due;
  for (const auto& [id, replica] : replicas_) {
    if (!replica->log().settings().compaction) continue;
    if (const Result<> closed = replica->log().close_overdue_segment(now); !closed)
      replica->on_log_error(closed.error());
    replica->keeper().review();
    if (const auto need = need_of(*replica, now)) due.emplace(*need, id);
  }
  for (const auto& [need, id] : due) round_.push_back(id);
  begin_pass();
}

void Cleaner::begin_pass() {
  const Timestamp now = context_.loop.wall_time();
  while (!round_.empty()) {
    Replica* replica = find_replica(replicas_, round_.front());
    round_.pop_front();
    if (replica == nullptr || !need_of(*replica, now) || !has_room_for_a_step(*replica)) continue;
    auto plan = replica->log().plan_compaction(now);
    replica->keeper().review();
    if (!plan) continue;
    plan->purge_limit = purge_limit_of(*replica);
    plan->key_bytes =
        context_.live_settings().size("log.cleaner.dedupe.buffer.size") / context_.count + 1;
    return advance(std::make_shared<Job>(CompactionPass{std::move(*plan)}, replica->log().watch()));
  }
  next_round_.arm(rest_between_rounds(context_));
}

void Cleaner::run(Step step, std::shared_ptr<Job> job) {
  switch (step) {
    case Step::advance:
      return advance(std::move(job));
    case Step::sync_directory:
      return sync_directory(std::move(job));
    case Step::end:
      return end_pass(std::move(job));
  }
}

void Cleaner::advance(std::shared_ptr<Job> job) {
  context_.loop.offload(
      [job, &disk = context_.disk] {
        job->result = job->pass.advance(disk, bytes_per_compaction_step);
      },
      lifetime_.guard([this, job] { run(after_advance(*job), job); }));
}

// On a busy disk this takes long enough for a shard that waited to be taken for stalled.
void Cleaner::sync_directory(std::shared_ptr<Job> job) {
  const std::string directory = job->pass.location().directory();
  context_.loop.compute([&disk = context_.disk, directory] { return sync_names(disk, directory); },
                        lifetime_.guard([this, job = std::move(job)](const Result<>& synced) {
                          run(after_sync(*job, synced), job);
                        }));
}

// In the pool, where freeing a large table or file delays nobody.
void Cleaner::end_pass(std::shared_ptr<Job> job) {
  context_.loop.offload(
      [job = std::move(job), &disk = context_.disk] {
        const CompactionPass pass = std::move(job->pass);
        std::ignore = disk.remove(SegmentSwap::draft_path(pass.location()));
        std::ignore = disk.remove(SegmentSwap::draft_index_path(pass.location()));
      },
      lifetime_.guard([this] { begin_pass(); }));
}

Cleaner::Step Cleaner::after_advance(Job& job) {
  Replica* replica = job.log.expired() ? nullptr : find_replica(replicas_, job.pass.location().id);
  if (!job.result && !job.pass.unreadable_at() && is_disk_failure(job.result.error()))
    context_.fail_directory(context_.directory_at(job.pass.location().root), job.result.error());
  if (replica == nullptr) return Step::end;
  if (!job.result) {
    if (const auto offset = job.pass.unreadable_at()) {
      replica->on_read_error(*offset, job.result.error());
    } else {
      context_.complain(replica->name() + " cannot be compacted", job.result.error());
    }
    return Step::end;
  }
  if (!can_be_compacted(*replica)) return Step::end;
  const std::optional<CompactedSegment>& compacted = *job.result;
  if (!compacted) return go_on_or_finish(job, *replica);
  if (!can_take(*replica, *compacted)) return Step::end;
  auto unlinked = replica->log().prepare_swap(*compacted);
  if (!unlinked) {
    replica->on_log_error(unlinked.error());
    return Step::end;
  }
  context_.close_in_pool(std::move(*unlinked));
  return Step::sync_directory;
}

Cleaner::Step Cleaner::after_sync(Job& job, const Result<>& synced) {
  if (!synced && is_disk_failure(synced.error()))
    context_.fail_directory(context_.directory_at(job.pass.location().root), synced.error());
  Replica* replica = find_replica(replicas_, job.pass.location().id);
  if (replica == nullptr || replica->directory().has_failed) return Step::end;
  Log& log = replica->log();
  // A cut ends the pass, but a swap that has begun must be finished.
  const bool is_cut = job.log.expired();
  const CompactedSegment& compacted = job.result->value();
  if (!log.is_swapping()) {
    if (is_cut) return Step::end;
    if (!synced) context_.complain(replica->name() + " cannot be compacted", synced.error());
    if (!synced || !can_be_compacted(*replica) || !can_take(*replica, compacted)) return Step::end;
  }
  auto unlinked = synced ? take_step_of_swap(log, compacted) : std::unexpected(synced.error());
  if (!unlinked) {
    owner_.close_now(*replica, unlinked.error());
    return Step::end;
  }
  if (!is_cut) job.log = log.watch();
  context_.close_in_pool(std::move(*unlinked));
  replica->keeper().review();
  if (log.is_swapping()) return Step::sync_directory;
  return is_cut ? Step::end : go_on_or_finish(job, *replica);
}

Cleaner::Step Cleaner::go_on_or_finish(Job& job, Replica& replica) {
  if (!job.pass.is_finished()) return has_room_for_a_step(replica) ? Step::advance : Step::end;
  const Result<> noted =
      replica.log().finish_compaction(job.pass.clean_end(), job.pass.next_purge());
  if (!noted) {
    replica.on_log_error(noted.error());
  } else if (job.pass.ran_out_of_memory()) {
    round_.push_back(replica.id());
  }
  return Step::end;
}

}  // namespace paceline
