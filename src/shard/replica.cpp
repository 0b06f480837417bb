#include "shard/replica.h"

#include <ranges>

#include "base/marks.h"
#include "base/ranges.h"
#include "shard/leadership.h"

namespace paceline {

Replica::Replica(ShardContext& context, ReplicaOwner& owner, FlushQueue& flushes,
                 std::unique_ptr<Log> log, Offset high_watermark)
    : context_(context),
      owner_(owner),
      log_(std::move(log)),
      directory_(context.directory_at(log_->location().root)),
      keeper_(context, flushes, *log_,
              {.on_change = [this] { on_log_progress(ReplicaEvent::flushed); },
               .on_error = [this](const Error& error) { on_log_error(error); }}),
      condition_(log_->is_damaged() ? ReplicaCondition::damaged : ReplicaCondition::sound),
      producers_(log_->producers().size()),
      high_watermark_(std::clamp(high_watermark, log_->start(), log_->end())),
      catch_up_(context.loop, [this] { catch_up_transactions(); }) {
  log_->note_committed(high_watermark_);
  review_transactions();
}

Replica::~Replica() = default;

bool Replica::apply(const PartitionRecord& record) {
  const bool is_new_role = leader_epoch_ != record.leader_epoch;
  if (is_new_role) resign();
  leader_epoch_ = record.leader_epoch;
  log_->delete_below(record.deleted_below);
  if (is_new_role && record.leader == context_.self) {
    leadership_ = std::make_unique<Leadership>(context_, *this, record);
  }
  if (leadership_) leadership_->on_record(record);
  // With no leader the log stands still, so the report stays true for the whole leader epoch.
  if (record.isr.empty() && record.elr.empty()) {
    context_.report(LogReport{id(), record.leader_epoch, log_->epochs().entries(), log_->start(),
                              log_->end(), high_watermark_});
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
  const std::size_t bytes = log_->staged_bytes();
  const std::int64_t records = log_->staged_records();
  Result<> written = bytes > 0 ? directory_.claim(bytes) : Result<>{};
  if (written) {
    const Instant began = context_.loop.exact_now();
    written = log_->write_staged(context_.loop.wall_time());
    if (bytes > 0) observe(context_.totals.appends, context_.loop.exact_now() - began);
  } else {
    log_->discard_staged();
  }
  if (!written) {
    lacks_room_ |= is_out_of_space(written.error());
    on_log_error(written.error());
  } else if (leadership_) {
    context_.traffic.bytes_appended += bytes;
    context_.totals.bytes_in += static_cast<std::int64_t>(bytes);
    context_.totals.records_in += records;
  }
  keeper_.review();
  on_log_progress(ReplicaEvent::appended);
  return written;
}

void Replica::on_log_progress(ReplicaEvent event) {
  const std::size_t producers = log_->producers().size();
  if (const std::size_t before = std::exchange(producers_, producers); producers > before)
    owner_.on_producers_added(producers - before);
  review_condition();
  notify(event);
  if (leadership_) leadership_->on_own_log();
}

void Replica::on_log_error(const Error& error) {
  if (is_out_of_space(error)) {
    directory_.note_full();
    owner_.on_disk_full();
  }
  if (is_out_of_space(error) || is_out_of_descriptors(error))
    return context_.complain(name(), error);
  owner_.close(*this, error, std::nullopt);
}

void Replica::review_condition() {
  ReplicaCondition condition =
      log_->is_damaged() ? ReplicaCondition::damaged : ReplicaCondition::sound;
  if (lacks_room_) condition = ReplicaCondition::full;
  if (std::exchange(condition_, condition) != condition)
    context_.report(ConditionReport{id(), condition});
  review_transactions();
}

void Replica::review_transactions() {
  if (!catch_up_.armed() && log_->can_catch_up_transactions()) catch_up_.arm(1ms);
}

void Replica::catch_up_transactions() {
  if (const Result<> read = log_->catch_up_transactions(context_.loop.wall_time()); !read) {
    catch_up_.arm(100ms);
    return on_log_error(read.error());
  }
  if (log_->is_damaged()) owner_.on_suspicion(*this);
  review_condition();
  notify(ReplicaEvent::committed);
}

std::uint64_t Replica::evict_producers_down_to(std::size_t count) {
  const std::uint64_t evicted = log_->evict_producers_down_to(count);
  producers_ = log_->producers().size();
  return evicted;
}

void Replica::on_room() {
  lacks_room_ = false;
  review_condition();
}

void Replica::on_read_error(Offset offset, const Error& error) {
  // Retention may have taken the segment meanwhile. The reader finds that out when it retries.
  if (offset < log_->start()) return;
  if (!is_unreadable(error) && !is_missing(error) && error.code != std::errc{})
    return on_log_error(error);
  reached(Mark::damage_found_by_read);
  suspect_damage(offset);
}

void Replica::suspect_damage(Offset offset) {
  if (offset < log_->start() || offset >= log_->end()) return;
  log_->suspect_damage(offset);
  review_condition();
  owner_.on_suspicion(*this);
}

void Replica::suspect_index(Offset offset) {
  if (offset < log_->start()) return;
  log_->suspect_index(offset);
  owner_.on_suspicion(*this);
}

void Replica::finish_survey(const Survey& survey) {
  constexpr std::size_t most_lines = 10;
  const std::vector<Hole> found = log_->finish_survey(survey);
  context_.totals.damage_found += std::ssize(found);
  for (const Hole& hole : found | std::views::take(most_lines)) {
    context_.logger.error("{}: offsets {} to {} are damaged in {}: {}", name(), hole.from.offset,
                          hole.to.offset - 1, survey.segment.log_path, hole.problem);
  }
  if (survey.needs_index)
    context_.logger.info("{}: rebuilding the index {}", name(), survey.segment.index_path);
  if (!survey.holes.empty()) owner_.on_holes(*this);
  keeper_.review();
  review_condition();
}

Offset Replica::fill_hole(Offset offset, const Bytes& records) {
  const auto filled = log_->fill_hole(offset, records, context_.loop.wall_time());
  if (!filled) on_log_error(filled.error());
  if (filled.value_or(offset) > offset) ++context_.totals.repairs;
  owner_.on_suspicion(*this);
  keeper_.review();
  review_transactions();
  return filled.value_or(offset);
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
    if (log_->was_compacted_across(shared_end) && !may_be_elected()) {
      reached(Mark::compacted_log_copied_again);
      warn_of_loss_from(shared_end);
      return copy_again("it was compacted with records that are lost");
    }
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
  warn_of_loss_from(log_->end());
  on_log_cut();
  return {};
}

// Then it must keep every committed record that it has.
bool Replica::may_be_elected() const {
  const PartitionRecord* record = context_.image.find_partition(id());
  return record == nullptr || contains(united(record->isr, record->elr), context_.self);
}

void Replica::warn_of_loss_from(Offset offset) {
  if (offset >= high_watermark_) return;
  context_.logger.warn("{}: the committed offsets {} to {} are lost: the leader does not have them",
                       name(), offset, high_watermark_ - 1);
}

void Replica::on_log_cut() {
  high_watermark_ = std::clamp(high_watermark_, log_->start(), log_->end());
  log_->note_committed(high_watermark_);
  keeper_.review();
  review_condition();
  if (log_->is_damaged()) owner_.on_suspicion(*this);
}

Result<> Replica::start_over() {
  reached(Mark::follower_missed_tombstones);
  return copy_again("compaction has removed tombstones that this replica never got");
}

Result<> Replica::copy_again(std::string_view reason) {
  context_.logger.info("{}: copying the log again, since {}", name(), reason);
  TRY(log_->restart_at(log_->start(), log_->epochs().epoch_at(log_->start() - 1)));
  on_log_cut();
  return {};
}

Result<> Replica::prepare_to_lead(const PartitionRecord& record) {
  resign();
  // Or new records would be written at offsets that count as deleted.
  if (log_->end() < record.deleted_below) {
    TRY(log_->restart_at(record.deleted_below, std::nullopt));
    on_log_cut();
  }
  raise_high_watermark(record.deleted_below);
  return log_->note_source({}, {});
}

void Replica::read(const ReadBounds& bounds, Callback<Result<LogSlice>> done) {
  if (log_->is_hot(bounds.from)) {
    Result<LogSlice> slice = log_->read_hot(bounds);
    if (!slice) on_read_error(bounds.from, slice.error());
    return done(std::move(slice));
  }
  directory_.reads.begin();
  context_.loop.compute(
      [&disk = context_.disk, segment = log_->files_at(bounds.from), bounds] {
        return read_cold(disk, segment, bounds);
      },
      [this, &context = context_, began = context_.loop.now(), &stall = directory_.reads,
       role = role(), log = log_->watch(), bounds, from = bounds.from,
       done = std::move(done)](Result<LogSlice> slice) mutable {
        stall.end();
        observe(context.totals.cold_reads, context.loop.now() - began);
        // A leader never truncates, so it was compaction that changed the files.
        if (!role.expired() && log.expired() && leadership_ && from >= log_->start())
          return read(bounds, std::move(done));
        if (role.expired() || log.expired()) {
          return done(
              std::unexpected(Error{"the replica's role changed", std::errc::operation_canceled}));
        }
        if (!slice) {
          on_read_error(from, slice.error());
        } else if (slice->met_damaged_index) {
          suspect_index(from);
        }
        done(std::move(slice));
      });
}

void Replica::notify(ReplicaEvent event) {
  for (ReplicaObserver* observer : observers_) observer->on_replica_event(event);
}

}  // namespace paceline
