#include "shard/replica.h"

#include "base/marks.h"
#include "shard/leadership.h"

namespace paceline {

Replica::Replica(ShardContext& context, FlushQueue& flushes, std::unique_ptr<Log> log,
                 Offset high_watermark)
    : context_(context),
      log_(std::move(log)),
      keeper_(context, flushes, *log_, [this] { on_log_progress(ReplicaEvent::flushed); }),
      high_watermark_(std::clamp(high_watermark, log_->start(), log_->end())) {
  log_->note_committed(high_watermark_);
}

Replica::~Replica() = default;

bool Replica::apply(const PartitionRecord& record) {
  const bool is_new_role = leader_epoch_ != record.leader_epoch;
  if (is_new_role) resign();
  leader_epoch_ = record.leader_epoch;
  if (is_new_role && record.leader == context_.self) {
    leadership_ = std::make_unique<Leadership>(context_, *this, record);
  }
  if (leadership_) leadership_->on_record(record);
  // With no leader the log stands still, so the report stays true for the whole leader epoch.
  if (record.isr.empty() && record.elr.empty()) {
    context_.report(
        {id(), record.leader_epoch, log_->epochs().entries(), log_->start(), log_->end()});
  }
  return is_new_role;
}

void Replica::apply(Log::Settings settings) {
  log_->set_settings(std::move(settings));
  keeper_.review();
  if (leadership_) leadership_->on_own_log();
}

void Replica::resign() {
  role_.renew();
  leader_epoch_ = LeaderEpoch{-1};
  if (const auto ended = std::move(leadership_)) ended->resign();
  for (ReplicaObserver* observer : std::exchange(observers_, {})) {
    observer->on_replica_event(ReplicaEvent::role_ended);
  }
  log_->release_buffers();
}

Result<> Replica::write_staged() {
  Result<> written = log_->write_staged(context_.loop.wall_time());
  if (!written) context_.complain(name(), written.error());
  keeper_.review();
  on_log_progress(ReplicaEvent::appended);
  return written;
}

void Replica::on_log_progress(ReplicaEvent event) {
  notify(event);
  if (leadership_) leadership_->on_own_log();
}

void Replica::raise_high_watermark(Offset offset) {
  if (offset <= high_watermark_) return;
  INVARIANT(offset <= log_->end(), "{}: high watermark {} is past the log's end", name(), offset);
  high_watermark_ = offset;
  log_->note_committed(offset);
  notify(ReplicaEvent::committed);
}

Result<> Replica::correct(const LeaderUpdate::Verdict& verdict) {
  INVARIANT(!leadership_, "{}: a leader never truncates", name());
  const Offset old_end = log_->end();
  if (verdict.action == Correction::truncate && verdict.epoch) {
    reached(Mark::follower_diverged);
    const Offset shared_end = truncation_point(log_->outline(), {*verdict.epoch, verdict.offset});
    TRY(log_->truncate(shared_end, context_.loop.wall_time()));
    context_.logger.info("{}: truncated from offset {} to {} to match the leader", name(), old_end,
                         log_->end());
  } else {
    reached(Mark::follower_restarted_at_leader_start);
    TRY(log_->restart_at(verdict.offset, verdict.epoch));
    context_.logger.info(
        "{}: the log, which ended at offset {}, starts again at the leader's first offset, {}",
        name(), old_end, verdict.offset);
  }
  if (log_->end() < high_watermark_) {
    context_.logger.warn(
        "{}: the committed offsets {} to {} are lost: the leader does not have them", name(),
        log_->end(), high_watermark_ - 1);
  }
  high_watermark_ = std::clamp(high_watermark_, log_->start(), log_->end());
  log_->note_committed(high_watermark_);
  keeper_.review();
  return {};
}

void Replica::read(const ReadBounds& bounds, Callback<Result<LogSlice>> done) {
  if (log_->is_hot(bounds.from)) return done(log_->read_hot(bounds));
  context_.loop.compute([&disk = context_.disk, segment = log_->files_at(bounds.from),
                         bounds] { return read_cold(disk, segment, bounds); },
                        [this, role = role(), generation = log_->generation(),
                         done = std::move(done)](Result<LogSlice> slice) mutable {
                          if (role.expired() || generation != log_->generation()) {
                            return done(std::unexpected(Error{"the replica's role changed",
                                                              std::errc::operation_canceled}));
                          }
                          // Retention may have taken the segment meanwhile. The caller finds that
                          // out when it retries.
                          if (!slice && !is_missing(slice.error()))
                            context_.complain(name(), slice.error());
                          done(std::move(slice));
                        });
}

void Replica::notify(ReplicaEvent event) {
  for (ReplicaObserver* observer : observers_) observer->on_replica_event(event);
}

}  // namespace paceline
