#include "shard/feeder.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "shard/leadership.h"

namespace paceline {
namespace {

// The socket's own buffers are the window. This only keeps them filled.
constexpr std::size_t most_queued_bytes = 2 * mib;
constexpr std::size_t bytes_per_feed = 1 * mib;
constexpr std::size_t most_cold_reads = 4;

// A rise of the high watermark usually travels with the next records, and else alone after this.
constexpr Duration high_watermark_delay = 20ms;

// Follows wait here for metadata that the follower saw first, so not all are for known partitions.
constexpr std::size_t most_unknown_partitions = 100'000;

}  // namespace

Feeder::Feeder(ShardContext& context, const ReplicaTable& replicas, Hello hello,
               std::unique_ptr<Socket> socket, Task on_end)
    : context_(context),
      replicas_(replicas),
      hello_(std::move(hello)),
      on_end_(std::move(on_end)),
      channel_(context.loop, std::move(socket), *this, 64 * mib),
      pacer_(context.traffic,
             context.settings.layers().number("replica.catch.up.min.bytes.per.second")),
      opened_(context.attentive.now()),
      last_heard_(opened_),
      pump_soon_(context.loop, [this] { pump(); }),
      send_high_watermarks_(context.loop, [this] { send(); }),
      resume_postponed_(context.loop,
                        [this] {
                          for (const std::int64_t handle : std::exchange(postponed_, {})) {
                            Subscription* subscription = attached(handle);
                            if (subscription == nullptr) continue;
                            subscription->is_throttled = false;
                            enqueue(*subscription);
                          }
                        }),
      resume_catch_up_(context.loop, [this] { pump(); }),
      silence_check_(context.loop, [this] { on_silence_check(); }) {
  HelloReply reply = answer_hello(hello_, context.self, context.image.cluster().id);
  reply.patience_ms = static_cast<std::int32_t>(to_millis(context.handover_timeout));
  channel_.send(peer_frame(reply));
  silence_check_.arm({});
}

Feeder::~Feeder() {
  for (auto& [handle, subscription] : subscriptions_) {
    if (subscription.replica != nullptr) subscription.replica->remove_observer(subscription);
  }
}

void Feeder::on_silence_check() {
  const Duration interval = std::min(context_.handover_timeout / 2, longest_keepalive_interval);
  const Instant now = context_.attentive.now();
  if (now - last_heard_ > context_.lag_limit) return on_close({"silent"});
  if (now - last_heard_ > interval + (interval / 2)) set_quiet(true);
  if (now - opened_ > context_.lag_limit) admit_follower();
  // One at a time, so that a follower whom we cannot hear notices it too.
  if (channel_.queued_bytes() == 0 && !std::exchange(awaits_answer_, true))
    channel_.send(peer_frame(LeaderUpdate{}));
  silence_check_.arm(interval);
}

void Feeder::set_quiet(bool is_quiet) {
  if (std::exchange(is_quiet_, is_quiet) == is_quiet) return;
  for (const auto& [handle, subscription] : subscriptions_) {
    if (subscription.replica != nullptr)
      subscription.replica->leadership()->on_follower_quiet(hello_.node, is_quiet);
  }
}

void Feeder::admit_follower() {
  if (!std::exchange(has_backlog_, false)) return;
  for (const auto& [handle, subscription] : subscriptions_) {
    if (subscription.replica != nullptr)
      subscription.replica->leadership()->on_follower_no_longer_busy(hello_.node);
  }
}

void Feeder::keep_waiting(Subscription& subscription, bool is_waiting) const {
  if (std::exchange(subscription.kept_waiting, is_waiting) != is_waiting)
    subscription.replica->leadership()->on_follower_kept_waiting(hello_.node, is_waiting);
}

void Feeder::on_close(const Error& /*reason*/) {
  detach_all();
  std::exchange(on_end_, nullptr)();
}

void Feeder::detach_all() {
  for (auto& [handle, subscription] : subscriptions_) detach(subscription);
}

void Feeder::on_frame(Bytes frame) {
  last_heard_ = context_.attentive.now();
  awaits_answer_ = false;
  set_quiet(false);
  const Result<> handled = dispatch_peer_frame<FollowerUpdate>(
      frame, [&](const FollowerUpdate& update) { return on_update(update); });
  if (handled) return;
  const Error& error = handled.error();
  context_.logger.warn("closing the replication stream of broker {}: {}", hello_.node,
                       error.message);
  on_close(error);
}

Result<> Feeder::on_update(const FollowerUpdate& update) {
  for (const std::int64_t handle : update.unfollows) unfollow(handle);
  for (const auto& request : update.follows) {
    if (raw(request.flushed_end) < 0 || request.flushed_end > request.log_end)
      return failure("impossible offsets");
    if (subscriptions_.size() > replicas_.size() + most_unknown_partitions ||
        channel_.queued_bytes() > 256 * mib) {
      return failure("it follows more than it can have");
    }
    follow(request);
    pump_soon_.request();
  }
  for (const auto& progress : update.progress) {
    Subscription* subscription = find_in(subscriptions_, progress.handle);
    if (subscription == nullptr || subscription->spent) continue;
    const bool is_attached = subscription->replica != nullptr;
    FollowerUpdate::Follow& follow = subscription->follow;
    if (progress.log_end > (is_attached ? subscription->sent_end : follow.log_end) ||
        progress.flushed_end > progress.log_end || raw(progress.flushed_end) < 0) {
      return failure("it reports records that it was not sent");
    }
    if (!is_attached) {
      // It is not said twice, and in an idle partition nothing else would make up for it.
      reached(Mark::progress_waited_for_metadata);
      follow.flushed_end = progress.flushed_end;
      follow.log_start = progress.log_start;
      continue;
    }
    subscription->replica->leadership()->on_follower_progress(
        hello_.node, {progress.log_end, progress.flushed_end, progress.log_start});
  }
  return {};
}

Feeder::Subscription* Feeder::attached(std::int64_t handle) {
  Subscription* subscription = find_in(subscriptions_, handle);
  return subscription != nullptr && subscription->replica != nullptr ? subscription : nullptr;
}

void Feeder::follow(const FollowerUpdate::Follow& request) {
  if (const std::int64_t* earlier = find_in(handles_, request.partition)) unfollow(*earlier);
  unfollow(request.handle);
  being_corrected_.erase(request.partition);
  handles_[request.partition] = request.handle;
  try_attach(subscriptions_.try_emplace(request.handle, *this, request).first->second);
}

void Feeder::unfollow(std::int64_t handle) {
  Subscription* subscription = find_in(subscriptions_, handle);
  if (subscription == nullptr) return;
  detach(*subscription);
  handles_.erase(subscription->follow.partition);
  subscriptions_.erase(handle);
}

void Feeder::on_role(PartitionId id) {
  if (const std::int64_t* handle = find_in(handles_, id)) try_attach(subscriptions_.at(*handle));
}

// A follow for another leader epoch needs no refusal. Whichever side is behind will hear from the
// controller: then either we attach it, or the follower replaces it.
void Feeder::try_attach(Subscription& subscription) {
  if (subscription.spent || subscription.replica != nullptr) return;
  const FollowerUpdate::Follow& request = subscription.follow;
  Replica* replica = find_replica(replicas_, request.partition);
  Leadership* leadership = replica != nullptr ? replica->leadership() : nullptr;
  if (leadership == nullptr || leadership->state().epoch() != request.leader_epoch) {
    return reached(Mark::follow_waited_for_metadata);
  }
  if (!contains(leadership->state().record().replicas, hello_.node)) return;
  // The follower's numbers mean nothing until its log is known to be a prefix of ours.
  if (const auto verdict = judge_follower(replica->log().outline(), request))
    return correct(subscription, *verdict);

  if (request.got_damage) replica->log().cool_all();
  subscription.replica = replica;
  subscription.sent_end = request.log_end;
  replica->add_observer(subscription);
  leadership->on_follower_attached(hello_.node, hello_.broker_epoch.value_or(BrokerEpoch{}),
                                   {request.log_end, request.flushed_end, request.log_start},
                                   has_backlog_);
  enqueue(subscription);
  note_high_watermark(subscription);
}

void Feeder::detach(Subscription& subscription) {
  subscription.spent = true;
  Replica* replica = std::exchange(subscription.replica, nullptr);
  if (replica == nullptr) return;
  replica->remove_observer(subscription);
  replica->leadership()->on_follower_detached(hello_.node, last_heard_);
}

void Feeder::correct(Subscription& subscription, const LeaderUpdate::Verdict& verdict) {
  detach(subscription);
  if (has_backlog_) being_corrected_.insert(subscription.follow.partition);
  outgoing_.corrections.push_back(verdict);
  pump_soon_.request();
}

void Feeder::Subscription::on_replica_event(ReplicaEvent event) {
  if (event == ReplicaEvent::appended) feeder.enqueue(*this);
  if (event == ReplicaEvent::committed) feeder.note_high_watermark(*this);
  if (event == ReplicaEvent::role_ended) {
    replica = nullptr;
    spent = true;
  }
}

void Feeder::enqueue(Subscription& subscription) {
  if (subscription.queued || subscription.reading || subscription.is_throttled ||
      subscription.sent_end == subscription.replica->log().end())
    return;
  subscription.queued = true;
  const bool is_current = subscription.sent_end >= subscription.replica->high_watermark();
  (is_current ? in_sync_queue_ : catch_up_queue_).push_back(subscription.follow.handle);
  pump_soon_.request();
}

void Feeder::note_high_watermark(Subscription& subscription) {
  if (std::exchange(subscription.noted_for_high_watermark, true)) return;
  high_watermark_only_.push_back(subscription.follow.handle);
  if (!send_high_watermarks_.armed()) send_high_watermarks_.arm(high_watermark_delay);
}

void Feeder::on_drained() {
  if (!in_sync_queue_.empty() || !catch_up_queue_.empty()) {
    // In the next turn: a fast follower could otherwise keep this one from ever ending.
    context_.loop.post(lifetime_.guard([this] { pump_soon_.request(); }));
  }
}

void Feeder::pump() {
  const auto has_room = [&] {
    return channel_.queued_bytes() + outgoing_bytes_ < most_queued_bytes;
  };
  const auto feed_next = [&](std::deque<std::int64_t>& queue) {
    const std::int64_t handle = queue.front();
    queue.pop_front();
    if (Subscription* subscription = attached(handle)) feed(*subscription);
  };
  // One turn for catching up in any case, or steady writes could starve it.
  const bool had_room = has_room();
  while (has_room() && !in_sync_queue_.empty() && reads_in_flight_ < 2 * most_cold_reads)
    feed_next(in_sync_queue_);
  for (bool first = had_room;
       (first || has_room()) && !catch_up_queue_.empty() && reads_in_flight_ < most_cold_reads;
       first = false) {
    if (!pacer_.may_send(context_.loop.now())) {
      resume_catch_up_.arm_within(CatchUpPacer::step);
      break;
    }
    feed_next(catch_up_queue_);
  }
  if (catch_up_queue_.empty() && reads_in_flight_ == 0 && being_corrected_.empty())
    admit_follower();
  if (outgoing_ != LeaderUpdate{}) send();
}

// Zero if the subscription has been postponed.
std::size_t Feeder::allowance_of(Subscription& subscription) {
  const auto rate = context_.throttles.rate_of(subscription.follow.partition, hello_.node);
  const Instant now = context_.loop.now();
  const std::chrono::duration<double> passed =
      now - std::exchange(subscription.debt_reckoned_at, now);
  // A follower that has caught up is about to join, and commits will wait for it.
  if (!rate || subscription.sent_end >= subscription.replica->high_watermark()) {
    subscription.debt = 0;
    return bytes_per_feed;
  }
  const auto per_second = static_cast<double>(*rate);
  subscription.debt = std::max(subscription.debt - (passed.count() * per_second), 0.0);
  if (subscription.debt == 0)
    return std::clamp<std::size_t>(static_cast<std::size_t>(*rate) / 4, 1, bytes_per_feed);
  reached(Mark::catch_up_throttled);
  subscription.is_throttled = true;
  postponed_.push_back(subscription.follow.handle);
  // Soon in any case, since the throttle may be raised.
  const std::chrono::duration<double> wait{std::clamp(subscription.debt / per_second, 0.001, 0.25)};
  resume_postponed_.arm_within(std::chrono::ceil<Duration>(wait));
  return 0;
}

void Feeder::feed(Subscription& subscription) {
  subscription.queued = false;
  const Log& log = subscription.replica->log();
  const std::int64_t handle = subscription.follow.handle;
  if (subscription.sent_end < log.start()) {
    return correct(subscription, {handle, Correction::restart,
                                  log.epochs().epoch_at(log.start() - 1), log.start()});
  }
  const std::size_t allowance = allowance_of(subscription);
  if (allowance == 0) return;
  subscription.reading = true;
  ++reads_in_flight_;
  subscription.replica->read({subscription.sent_end, log.end(), allowance},
                             lifetime_.guard([this, handle](Result<LogSlice> slice) {
                               on_read(handle, std::move(slice));
                             }));
  if (subscription.reading) keep_waiting(subscription, true);
}

void Feeder::on_read(std::int64_t handle, Result<LogSlice> slice) {
  --reads_in_flight_;
  pump_soon_.request();
  Subscription* subscription = attached(handle);
  if (subscription == nullptr) return;
  subscription->reading = false;
  const bool has_failed = !slice || slice->records.empty();
  keep_waiting(*subscription, has_failed);
  if (has_failed) {
    postponed_.push_back(handle);
    return resume_postponed_.arm_within(250ms);
  }
  if (subscription->sent_end < subscription->replica->high_watermark())
    pacer_.note_sent(slice->records.size());
  subscription->debt += static_cast<double>(slice->records.size());
  subscription->sent_end = slice->end;
  add_feed(*subscription, std::move(slice->records));
  enqueue(*subscription);
}

void Feeder::add_feed(Subscription& subscription, Payload records) {
  subscription.sent_high_watermark = subscription.replica->high_watermark();
  outgoing_bytes_ += records.size();
  const CompactionState& compaction = subscription.replica->log().compaction();
  outgoing_.feeds.push_back({subscription.follow.handle, subscription.sent_high_watermark,
                             std::move(records), compaction.rewritten_end, compaction.purged_end});
}

void Feeder::send() {
  if (outgoing_ == LeaderUpdate{} && channel_.queued_bytes() > 0)
    return send_high_watermarks_.arm(high_watermark_delay);
  // Records have just carried most of these. The rest wait for their timer, as more records may
  // come.
  if (!send_high_watermarks_.armed()) {
    for (const std::int64_t handle : std::exchange(high_watermark_only_, {})) {
      Subscription* subscription = attached(handle);
      if (subscription == nullptr) continue;
      subscription->noted_for_high_watermark = false;
      if (subscription->sent_high_watermark < subscription->replica->high_watermark())
        add_feed(*subscription, {});
    }
  }
  if (outgoing_ != LeaderUpdate{}) channel_.send(peer_frame(outgoing_));
  outgoing_.corrections.clear();
  outgoing_.feeds.clear();
  outgoing_bytes_ = 0;
}

}  // namespace paceline
