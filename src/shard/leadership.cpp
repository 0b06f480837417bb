#include "shard/leadership.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "metadata/describe_change.h"
#include "metadata/replica_condition.h"

namespace paceline {
namespace {

// How late a timeout or an eviction may be.
constexpr Duration tick_interval = 50ms;

// From when a peer is in sync. Damage that none can mend must not stop writes for good.
constexpr Duration longest_wait_for_repair = 15s;
constexpr Duration marker_timeout = 5s;

AppendResult refused(const Refusal& refusal) { return std::unexpected(BatchRefusal{refusal}); }

}  // namespace

Leadership::Leadership(ShardContext& context, Replica& replica, const PartitionRecord& record)
    : context_(context),
      replica_(replica),
      leader_({context.self, record, replica.log().progress(), replica.high_watermark(),
               context.lag_limit, context.attentive.now()}),
      write_soon_(context.loop, [this] { write_pending(); }),
      release_soon_(context.loop, [this] { replica_.log().release_buffers(); }),
      tick_(context.loop, [this] { on_tick(); }) {
  leader_.on_flush_records(replica.log().settings().flush_records);
}

Refusable<> Leadership::check_min_isr(Acks acks) const {
  if (acks != Acks::all) return {};
  const PartitionRecord& record = leader_.record();
  // With no controller the ISR cannot shrink, and the write would only wait for its timeout.
  const std::size_t usable =
      context_.has_controller ? record.isr.size() : leader_.connected_isr_size();
  if (std::cmp_greater_equal(usable, record.min_isr)) return {};
  if (leader_.has_min_isr()) reached(Mark::refused_without_quorum);
  return refuse(ErrorCode::not_enough_replicas,
                "{} has {} in-sync replicas within reach, and min.insync.replicas is {}.",
                replica_.name(), usable, record.min_isr);
}

void Leadership::append(Append request, Callback<AppendResult> done) {
  if (const auto enough = check_min_isr(request.acks); !enough)
    return done(refused(enough.error()));
  if (request.batch.header.codec() != Codec::none && !context_.may_decompress()) {
    return done(refused({ErrorCode::request_timed_out,
                         "The broker is busy decompressing. The batch was not written."}));
  }
  std::size_t decompressed = 0;
  auto batch = validate_batch(std::move(request.batch), replica_.log().settings().batch_rules,
                              context_.loop.wall_time(), &decompressed);
  if (decompressed > 0) context_.note_decompressed(decompressed);
  if (!batch) return done(std::unexpected(std::move(batch.error())));
  pending_.push_back({std::move(*batch), request.acks, context_.loop.now() + request.timeout,
                      std::move(done), request.transaction && request.transaction->adds});
  if (pending_.size() == Log::most_staged) return write_pending();
  write_soon_.request();
}

void Leadership::append_marker(const Marker& marker, Callback<AppendResult> done) {
  pending_.push_back({marker_batch(marker, context_.loop.wall_time()), Acks::all,
                      context_.loop.now() + marker_timeout, std::move(done)});
  write_pending();
}

Result<> Leadership::append_own(Batch batch) {
  Log& log = replica_.log();
  batch.place(log.end(), leader_.epoch());
  log.stage(std::move(batch), context_.loop.wall_time());
  Result<> written = replica_.write_staged();
  release_soon_.request();
  return written;
}

Refusable<Leadership::Waiter> Leadership::stage(Write& write) {
  Log& log = replica_.log();
  BatchHeader header = write.batch.header;
  TRY(check_min_isr(write.acks));
  if (header.has_sequence() && log.may_lack_producers() && now() < peer_may_mend_until_) {
    return refuse(ErrorCode::kafka_storage_error,
                  "A retry cannot be told from a new batch until damage in the log is repaired.");
  }
  const bool start_was_refused =
      context_.refused_starts.holds_back(replica_.id(), header, context_.loop.now());
  const bool is_in_transaction = log.transactions().find_open(header.producer) != nullptr;
  if (is_in_transaction && !header.is_transactional())
    return refuse(ErrorCode::invalid_txn_state,
                  "The producer has an open transaction, and this batch is not part of it.");
  const bool must_be_first =
      log.end() == Offset{0} || start_was_refused || (write.has_own_epoch && !is_in_transaction);
  const auto checked = log.producers().check(header, must_be_first);
  if (!checked && start_was_refused) reached(Mark::second_batch_held_behind_refused_first);
  if (const auto earlier = TRY(checked)) {
    // The retry is answered as the first try would have been, and no sooner.
    header.base_offset = earlier->base_offset;
    header.max_timestamp = earlier->max_timestamp;
  } else {
    header.base_offset = log.end();
    write.batch.place(log.end(), leader_.epoch());
    log.stage(std::move(write.batch), context_.loop.wall_time());
  }
  Waiter waiter{header.end_offset(),
                {header.base_offset, std::nullopt, log.visible_start()},
                write.deadline,
                std::move(write.done)};
  if (header.has(BatchHeader::log_append_time_bit))
    waiter.answer.log_append_time = header.max_timestamp;
  return waiter;
}

void Leadership::write_pending() {
  std::vector<Write> writes = std::exchange(pending_, {});
  absl::InlinedVector<Refusable<Waiter>, 4> staged;
  for (Write& write : writes) staged.push_back(stage(write));
  const Result<> written = replica_.write_staged();
  release_soon_.request();  // After the feeders, which that write has just woken.

  const Refusal storage_error{ErrorCode::kafka_storage_error,
                              written ? "" : written.error().message};
  for (std::size_t i = 0; i < writes.size(); ++i) {
    if (!staged[i]) {
      // A refusal may have rested on a staged batch that did not go in after all.
      writes[i].done(refused(written ? staged[i].error() : storage_error));
    } else if (staged[i]->end > replica_.log().end()) {
      staged[i]->done(refused(storage_error));
    } else {
      Waiters& waiters = writes[i].acks == Acks::all ? awaiting_commit_ : awaiting_own_log_;
      waiters.insert(std::ranges::upper_bound(waiters, staged[i]->end, {}, &Waiter::end),
                     std::move(*staged[i]));
    }
  }
  decide();
}

void Leadership::on_record(const PartitionRecord& record) {
  if (record.isr.size() > std::exchange(isr_size_, record.isr.size()))
    peer_may_mend_until_ = now() + longest_wait_for_repair;
  leader_.on_record(record);
  on_brokers_changed();
}

void Leadership::on_own_log() {
  leader_.on_flush_records(replica_.log().settings().flush_records);
  leader_.on_own_log(replica_.log().progress(), now());
  decide();
}

void Leadership::on_brokers_changed() {
  for (const NodeId id : leader_.record().replicas) {
    if (id == context_.self) continue;
    const Image& image = context_.image;
    leader_.on_broker(id, may_join_isr(image, leader_.record(), id)
                              ? std::optional{image.find_broker(id)->epoch}
                              : std::nullopt);
  }
  decide();
}

void Leadership::on_follower_attached(NodeId follower, BrokerEpoch process, LogProgress log,
                                      bool is_busy) {
  leader_.on_follower_attached(follower, process, log, now());
  leader_.on_follower_busy(follower, is_busy);
  decide();
}

void Leadership::on_follower_progress(NodeId follower, LogProgress log) {
  leader_.on_follower_progress(follower, log, now());
  decide();
}

void Leadership::on_follower_detached(NodeId follower, Instant last_heard) {
  leader_.on_follower_detached(follower, last_heard);
  decide();
}

void Leadership::on_follower_quiet(NodeId follower, bool is_quiet) {
  leader_.on_follower_quiet(follower, is_quiet);
}

void Leadership::on_follower_kept_waiting(NodeId follower, bool is_waiting) {
  leader_.on_follower_kept_waiting(follower, is_waiting, now());
}

void Leadership::on_follower_no_longer_busy(NodeId follower) {
  leader_.on_follower_busy(follower, false);
  decide();
}

void Leadership::decide() {
  LeaderEffects effects = leader_.decide(now());
  if (effects.proposal) {
    explain(*effects.proposal);
    context_.propose(std::move(*effects.proposal));
  }
  if (effects.high_watermark_rose) replica_.raise_high_watermark(leader_.high_watermark());
  const Log& log = replica_.log();
  answer_up_to(awaiting_commit_, leader_.high_watermark());
  answer_up_to(awaiting_own_log_, log.progress().safe_end(log.settings().flush_records));
  if (!tick_.armed() &&
      (leader_.needs_ticks() || !awaiting_commit_.empty() || !awaiting_own_log_.empty())) {
    tick_.arm(tick_interval);
  }
}

void Leadership::explain(const IsrProposal& proposal) const {
  for (const Evidence& evidence : proposal.evidence) {
    context_.logger.warn(
        "{}: evicting broker {} from the ISR, {}: {}", replica_.name(), evidence.broker,
        evidence.records_behind >= 0 ? fmt::format("{} records behind", evidence.records_behind)
                                     : "which has never fetched from this leader",
        paceline::explain(proposal.cause));
  }
}

void Leadership::answer_up_to(Waiters& waiters, Offset end) {
  const auto first_waiting = std::ranges::upper_bound(waiters, end, {}, &Waiter::end);
  for (auto waiter = waiters.begin(); waiter != first_waiting; ++waiter)
    waiter->done(waiter->answer);
  waiters.erase(waiters.begin(), first_waiting);
}

void Leadership::on_tick() {
  // Below the minimum, catching up is the very thing that commits wait for.
  if (leader_.has_min_isr() && leader_.high_watermark() < awaited_at_last_tick_)
    context_.traffic.last_slow_commit = context_.loop.now();
  awaited_at_last_tick_ = awaiting_commit_.empty() ? Offset{} : awaiting_commit_.back().end;

  if (!context_.has_controller && !check_min_isr(Acks::all)) {
    for (Waiter& waiter : std::exchange(awaiting_commit_, {})) {
      waiter.done(refused({ErrorCode::not_enough_replicas_after_append,
                           "The write is in the leader's log, but too few replicas are within "
                           "reach to commit it."}));
    }
  }
  for (Waiters* waiters : {&awaiting_commit_, &awaiting_own_log_}) {
    for (Waiter& waiter : *waiters) {
      if (waiter.deadline > context_.loop.now()) continue;
      std::exchange(waiter.done, nullptr)(
          refused({ErrorCode::request_timed_out,
                   "The write is in the leader's log, but was not committed in time."}));
    }
    std::erase_if(*waiters, [](const Waiter& waiter) { return !waiter.done; });
  }
  decide();
}

void Leadership::resign() {
  const AppendResult deposed =
      refused({ErrorCode::not_leader_or_follower, "This broker no longer leads the partition."});
  for (Write& write : pending_) write.done(deposed);
  for (Waiter& waiter : awaiting_commit_) waiter.done(deposed);
  for (Waiter& waiter : awaiting_own_log_) waiter.done(deposed);
}

}  // namespace paceline
