#include "shard/fetcher.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "protocol/records.h"

namespace paceline {
namespace {

constexpr Duration retry_delay = 250ms;
// Truncating a log waits for the disk. Thousands in one turn would look like a stall.
constexpr std::size_t most_corrections_per_turn = 8;

}  // namespace

Fetcher::Fetcher(ShardContext& context, ReplicaOwner& owner, Source source, std::int64_t& serial)
    : context_(context),
      owner_(owner),
      source_(source),
      serial_(serial),
      dialer_(context.loop, peer_endpoint_of(*context.image.find_broker(source.broker)),
              {.silence_limit = 5 * longest_keepalive_interval,
               .connector = context.security.to_broker(
                   context.image.find_broker(source.broker)->description)},
              *this),
      patience_(context.handover_timeout),
      last_contact_(context.attentive.now()),
      send_soon_(context.loop, [this] { send(); }),
      correct_more_(context.loop, [this] { correct_some(); }),
      retry_(context.loop, [this] { announce_all(); }) {}

Fetcher::~Fetcher() {
  for (auto& [id, follow] : follows_) follow.replica.remove_observer(follow);
}

void Fetcher::on_pulse() {
  if (dialer_.last_received() <= last_received_) return;
  last_received_ = dialer_.last_received();
  last_contact_ = context_.attentive.now();
  // A frame is arriving slowly, with any keepalive stuck behind it. The leader must not take us
  // for silent, or it would start that frame again for ever.
  if (last_received_ > last_message_) dialer_.send(FollowerUpdate{});
}

bool Fetcher::has_lost_its_leader() const {
  return !is_idle() && context_.attentive.now() - last_contact_ >= patience_;
}

void Fetcher::follow(Replica& replica) {
  Follow& follow = follows_.try_emplace(replica.id(), *this, replica).first->second;
  follow.leader_epoch = replica.leader_epoch();
  replica.add_observer(follow);
  announce(follow);
}

void Fetcher::Follow::on_replica_event(ReplicaEvent event) {
  if (event == ReplicaEvent::role_ended) {
    fetcher.withdraw(*this);
    fetcher.follows_.erase(replica.id());
  } else if (event != ReplicaEvent::committed && handle && !std::exchange(has_news, true)) {
    fetcher.with_news_.push_back(*handle);
    fetcher.send_soon_.request();
  }
}

void Fetcher::announce(Follow& follow) {
  if (!dialer_.is_open() || follow.handle) return;
  if (follow.replica.condition() == ReplicaCondition::full) return retry_.arm_within(retry_delay);
  follow.handle = next_handle_++;
  follow.has_news = false;
  by_handle_[*follow.handle] = &follow;
  const Log& log = follow.replica.log();
  outgoing_.follows.push_back({*follow.handle, follow.replica.id(), follow.leader_epoch,
                               log.epochs().last_epoch(), log.end(), log.progress().flushed_end,
                               std::exchange(follow.got_damage, false), log.start()});
  send_soon_.request();
}

void Fetcher::announce_all() {
  for (auto& [id, follow] : follows_) announce(follow);
}

void Fetcher::withdraw(Follow& follow) {
  const auto handle = std::exchange(follow.handle, std::nullopt);
  if (!handle) return;
  by_handle_.erase(*handle);
  // A follow that has not left yet must not leave: it vouches for a log that may now change.
  if (std::erase_if(outgoing_.follows,
                    [&](const auto& unsent) { return unsent.handle == *handle; }) == 0) {
    outgoing_.unfollows.push_back(*handle);
    send_soon_.request();
  }
}

Hello Fetcher::introduce() {
  return {.purpose = PeerPurpose::replication,
          .cluster_id = context_.image.cluster().id,
          .node = context_.self,
          .broker_epoch = context_.broker_epoch(),
          .shard = static_cast<std::int32_t>(context_.index),
          .target_shard = static_cast<std::int32_t>(source_.shard),
          .serial = ++serial_};
}

Result<> Fetcher::on_open(const HelloReply& reply) {
  if (reply.node != source_.broker) return failure("node {} answers there", reply.node);
  patience_ = from_millis(reply.patience_ms);
  complained_ = false;
  was_open_ = true;
  context_.note_contact(source_.broker, false);
  announce_all();

  return {};
}

void Fetcher::on_down(const Error& reason) {
  if (std::exchange(was_open_, false) && reason.code != std::errc::timed_out)
    context_.note_contact(source_.broker, true);
  if (!std::exchange(complained_, true)) {
    context_.logger.warn("cannot replicate from broker {} at {}: {}", source_.broker,
                         dialer_.endpoint().to_string(), reason.message);
  }
  for (auto& [id, follow] : follows_) follow.handle.reset();
  by_handle_.clear();
  outgoing_ = {};
}

Result<> Fetcher::on_message(const Bytes& frame) {
  last_message_ = context_.loop.now();
  return dispatch_peer_frame<LeaderUpdate>(
      frame, [&](const LeaderUpdate& update) { return on_update(update); });
}

Result<> Fetcher::on_update(const LeaderUpdate& update) {
  if (update == LeaderUpdate{}) dialer_.send(FollowerUpdate{});
  for (const auto& feed : update.feeds) {
    if (Follow** follow = find_in(by_handle_, feed.handle)) store(**follow, feed);
  }
  for (const auto& verdict : update.corrections) {
    if (raw(verdict.offset) < 0 || raw(verdict.offset) > INT64_MAX / 2)
      return failure("a verdict with an impossible offset");
    if (by_handle_.contains(verdict.handle)) verdicts_[verdict.handle] = verdict;
  }
  if (!verdicts_.empty() && !correct_more_.armed()) correct_some();
  return {};
}

void Fetcher::correct_some() {
  for (std::size_t count = 0; count < most_corrections_per_turn && !verdicts_.empty(); ++count) {
    const LeaderUpdate::Verdict verdict = verdicts_.extract(verdicts_.begin()).mapped();
    Follow** found = find_in(by_handle_, verdict.handle);
    if (found == nullptr) continue;
    Follow& follow = **found;
    withdraw(follow);
    Replica& replica = follow.replica;
    if (const Result<> corrected = replica.correct(verdict); !corrected) {
      owner_.close_now(replica, corrected.error());
    } else {
      announce(follow);
    }
  }
  if (!verdicts_.empty()) correct_more_.arm(1ms);
}

// False if the feed cannot be used. The replica may then be gone.
bool Fetcher::prepare_for(Follow& follow, const LeaderUpdate::Feed& feed) {
  Replica& replica = follow.replica;
  const bool starts_over = replica.log().has_missed_tombstones(feed.purged_end);
  const Result<> prepared = starts_over
                                ? replica.start_over()
                                : replica.log().note_source(feed.rewritten_end, feed.purged_end);
  if (prepared && !starts_over) return true;
  withdraw(follow);
  if (prepared) {
    announce(follow);
  } else {
    owner_.close_now(replica, prepared.error());
  }
  return false;
}

void Fetcher::store(Follow& follow, const LeaderUpdate::Feed& feed) {
  if (!feed.records.empty() && !prepare_for(follow, feed)) return;
  Replica& replica = follow.replica;
  for (Bytes records = feed.records.flatten(); !records.empty();) {
    const Result<> staged = stage(follow, records);
    const Result<> written = replica.write_staged();
    replica.log().release_buffers();
    if (staged && written) continue;
    if (!staged) {
      context_.complain(replica.name(), staged.error());
      follow.got_damage = true;
    }
    // The trouble is this partition's, so its neighbours on the stream go on.
    withdraw(follow);
    return retry_.arm_within(retry_delay);
  }
  replica.raise_high_watermark(std::min(feed.high_watermark, replica.log().end()));
}

// Takes as many batches off the front of `records` as the log can stage.
Result<> Fetcher::stage(Follow& follow, Bytes& records) {
  Log& log = follow.replica.log();
  const Timestamp now = context_.loop.wall_time();
  for (std::size_t count = 0; count < Log::most_staged && !records.empty(); ++count) {
    auto batch = Batch::first_in(records);
    const bool is_whole = batch && batch->checksum_matches();
    if (is_whole) records = records.from(batch->header.size);
    // The leader has compacted the offsets around our end into one empty batch.
    if (is_whole && is_gap(batch->header) && batch->header.base_offset < log.end() &&
        log.end() < batch->header.end_offset()) {
      reached(Mark::gap_trimmed_by_follower);
      batch = gap_batch(log.end(), batch->header.end_offset(), batch->header.leader_epoch);
    }
    if (!is_whole || batch->header.base_offset != log.end() ||
        batch->header.last_offset_delta < 0 || batch->header.leader_epoch > follow.leader_epoch ||
        batch->header.leader_epoch < log.epochs().last_epoch()) {
      return failure("broker {} sent a damaged batch for offset {}", source_.broker, log.end());
    }
    log.stage(std::move(*batch), now);
  }
  return {};
}

void Fetcher::send() {
  for (const std::int64_t handle : with_news_) {
    Follow** follow = find_in(by_handle_, handle);
    if (follow == nullptr) continue;
    (*follow)->has_news = false;
    const LogProgress progress = (*follow)->replica.log().progress();
    outgoing_.progress.push_back({handle, progress.end, progress.flushed_end, progress.start});
  }
  with_news_.clear();
  if (outgoing_ != FollowerUpdate{}) dialer_.send(std::exchange(outgoing_, {}));
}

}  // namespace paceline
