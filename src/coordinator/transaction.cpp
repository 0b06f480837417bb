#include "coordinator/transaction.h"

#include <array>

#include "base/marks.h"

namespace paceline {
namespace {

std::unexpected<Refusal> lacks_producer_id() {
  return refuse(ErrorCode::coordinator_load_in_progress,
                "No controller has given out producer ids yet.");
}

}  // namespace

std::string_view name_of(TransactionState state) {
  constexpr std::array names{"Empty",        "Ongoing",        "PrepareCommit",
                             "PrepareAbort", "CompleteCommit", "CompleteAbort"};
  return raw(state) >= 0 && std::cmp_less(+raw(state), names.size())
             ? names.at(static_cast<std::size_t>(state))
             : "Unknown";
}

Transaction::Transaction(TransactionValue stored)
    : holder_{stored.producer, stored.epoch},
      next_id_(stored.next_producer),
      state_(stored.state),
      timed_out_(stored.timed_out),
      timeout_ms_(stored.timeout_ms),
      began_at_(stored.began_at),
      updated_at_(stored.updated_at) {
  if (stored.previous_epoch)
    previous_ = {stored.previous_producer.value_or(stored.producer), *stored.previous_epoch};
  for (const auto& topic :
       std::move(stored.topics).value_or(std::vector<TransactionValue::Topic>{})) {
    for (const std::int32_t index : topic.partitions) partitions_.insert({topic.id, index});
  }
}

TransactionValue Transaction::stored(const Image& image) const {
  TransactionValue value{.producer = holder_.id,
                         .epoch = holder_.epoch,
                         .timeout_ms = timeout_ms_,
                         .state = state_,
                         .updated_at = updated_at_,
                         .began_at = began_at_,
                         .next_producer = next_id_,
                         .timed_out = timed_out_};
  if (previous_) value.previous_epoch = previous_->epoch;
  if (previous_ && previous_->id != holder_.id) value.previous_producer = previous_->id;
  auto& topics = value.topics.emplace();
  for (const PartitionId partition : partitions_) {
    if (topics.empty() || topics.back().id != partition.topic) {
      const Topic* topic = image.find_topic(partition.topic);
      if (topic == nullptr) continue;
      topics.push_back({.name = topic->name, .id = topic->id});
    }
    topics.back().partitions.push_back(partition.index);
  }
  return value;
}

void Transaction::note_change(Timestamp now) {
  updated_at_ = now;
  ++revision_;
}

void Transaction::raise_epoch() {
  holder_.epoch = successor(std::min(holder_.epoch, last_usable_epoch));
}

void Transaction::decide(Ending ending, Timestamp now) {
  if (state_ != TransactionState::ongoing) began_at_ = now;
  state_ = ending == Ending::commit ? TransactionState::committing : TransactionState::aborting;
  timed_out_ = false;
  note_change(now);
}

Refusable<> Transaction::claim(const Claim& claim, Timestamp now) {
  const bool has_risen_already = claim.as && claim.as == previous_;
  if (exists() && claim.as && claim.as != holder_ && !has_risen_already)
    return refusal(ErrorCode::producer_fenced);
  if (state_ == TransactionState::ongoing) {
    if (!claim.as) reached(Mark::transaction_fenced_by_successor);
    previous_ = claim.as;
    raise_epoch();
    decide(Ending::abort, now);
    return {};
  }
  const bool has_epochs_left =
      has_risen_already ? holder_.epoch <= last_usable_epoch : holder_.epoch < last_usable_epoch;
  if (!exists() || !has_epochs_left) {
    if (!claim.fresh_id) return lacks_producer_id();
    holder_ = {*claim.fresh_id, ProducerEpoch{0}};
  } else if (!has_risen_already) {
    raise_epoch();
  }
  previous_ = claim.as;
  state_ = TransactionState::empty;
  timed_out_ = false;
  timeout_ms_ = claim.timeout_ms;
  began_at_ = no_timestamp;
  note_change(now);
  return {};
}

Refusable<> Transaction::check_holder(ProducerIdentity producer) const {
  if (previous_ == producer) return refusal(ErrorCode::producer_fenced);
  if (!exists() || producer.id != holder_.id)
    return refusal(ErrorCode::invalid_producer_id_mapping);
  if (producer.epoch != holder_.epoch || producer.epoch > last_usable_epoch)
    return refusal(ErrorCode::producer_fenced);
  return {};
}

Refusable<> Transaction::add(ProducerIdentity producer, const std::vector<PartitionId>& partitions,
                             Timestamp now) {
  TRY(check_holder(producer));
  const auto is_added = [&](PartitionId partition) { return partitions_.contains(partition); };
  if (state_ == TransactionState::ongoing && std::ranges::all_of(partitions, is_added)) return {};
  if (std::exchange(state_, TransactionState::ongoing) != TransactionState::ongoing)
    began_at_ = now;
  previous_.reset();
  partitions_.insert(partitions.begin(), partitions.end());
  note_change(now);
  return {};
}

Refusable<> Transaction::check_has(ProducerIdentity producer, PartitionId partition) const {
  TRY(check_holder(producer));
  if (!partitions_.contains(partition)) return refusal(ErrorCode::transaction_abortable);
  return {};
}

Refusable<ProducerIdentity> Transaction::answer_repeat(Ending ending) const {
  const auto repeated =
      ending == Ending::commit ? TransactionState::committed : TransactionState::aborted;
  if (state_ != repeated) return refusal(ErrorCode::invalid_txn_state);
  reached(Mark::end_of_transaction_retried);
  return holder_;
}

Refusable<ProducerIdentity> Transaction::end(const End& request, Timestamp now) {
  const bool is_ongoing = state_ == TransactionState::ongoing;
  if (request.raises_epoch && previous_ == request.producer && state_ != TransactionState::empty) {
    // Kafka Streams recovers from being fenced, and would stop at any other error.
    if (timed_out_ && (request.ending == Ending::commit || holder_.epoch > last_usable_epoch))
      return refusal(ErrorCode::producer_fenced);
    return answer_repeat(request.ending);
  }
  TRY(check_holder(request.producer));
  if (!request.raises_epoch) {
    if (!is_ongoing) return answer_repeat(request.ending);
    decide(request.ending, now);
    return holder_;
  }
  // Such a producer may not know whether its transaction began, so it can always abort.
  if (!is_ongoing && request.ending == Ending::commit) return refusal(ErrorCode::invalid_txn_state);
  if (holder_.epoch == last_usable_epoch) {
    if (!request.fresh_id) return lacks_producer_id();
    next_id_ = request.fresh_id;
  }
  previous_ = holder_;
  raise_epoch();
  decide(request.ending, now);
  return next_id_ ? ProducerIdentity{*next_id_, ProducerEpoch{0}} : holder_;
}

void Transaction::time_out(Timestamp now) {
  reached(Mark::transaction_timed_out);
  previous_ = holder_;
  raise_epoch();
  decide(Ending::abort, now);
  timed_out_ = true;
}

void Transaction::complete(Timestamp now) {
  state_ = state_ == TransactionState::committing ? TransactionState::committed
                                                  : TransactionState::aborted;
  if (const auto next = std::exchange(next_id_, std::nullopt)) holder_ = {*next, ProducerEpoch{0}};
  partitions_.clear();
  note_change(now);
}

}  // namespace paceline
