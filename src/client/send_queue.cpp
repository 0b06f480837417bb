#include "client/send_queue.h"

namespace paceline {
namespace {

// A broker recognises a retry only among a producer's last five batches.
constexpr std::size_t duplicate_window = 5;

// Covers a record's framing and its callback, so that empty records fill the buffer too.
constexpr std::size_t record_overhead = 64;

bool is_retriable(ErrorCode code) {
  switch (code) {
    case ErrorCode::none:
    case ErrorCode::corrupt_message:
    case ErrorCode::unknown_topic_or_partition:
    case ErrorCode::unknown_topic_id:
    case ErrorCode::leader_not_available:
    case ErrorCode::not_leader_or_follower:
    case ErrorCode::request_timed_out:
    case ErrorCode::not_enough_replicas:
    case ErrorCode::not_enough_replicas_after_append:
    case ErrorCode::kafka_storage_error:
    case ErrorCode::fenced_leader_epoch:
    case ErrorCode::unknown_leader_epoch:
      return true;
    default:
      return false;
  }
}

std::size_t content_size(const Record& record) {
  return (record.key ? record.key->size() : 0) + (record.value ? record.value->size() : 0);
}

}  // namespace

SendQueue::SendQueue(std::int32_t partition, const ProducerOptions& options, Duration retry_backoff)
    : partition_(partition), options_(options), retry_backoff_(retry_backoff) {
  options_.idempotent = options.idempotent && options.acks == RequiredAcks::all;
  options_.max_in_flight =
      options_.idempotent ? std::clamp<std::size_t>(options.max_in_flight, 1, duplicate_window) : 1;
}

std::size_t SendQueue::add(const Record& record, Callback<const Delivery&> done, Instant now) {
  const std::size_t size = content_size(record) + record_overhead;
  if (batches_.empty() || !batches_.back().builder ||
      batches_.back().builder->uncompressed_size() + size > options_.batch_size) {
    Entry& entry = batches_.emplace_back();
    entry.number = batches_made_++;
    entry.created = now;
    entry.builder.emplace(BatchHeader{.attributes = raw(options_.codec)});
  }
  Entry& entry = batches_.back();
  entry.builder->add(record);
  entry.callbacks.push_back(std::move(done));
  entry.buffered_bytes += size;
  return size;
}

void SendQueue::set_producer_id(ProducerId id) {
  has_identity_ = true;
  producer_id_ = id;
  epoch_ = {};
}

std::optional<SendQueue::Attempt> SendQueue::begin_attempt(Instant now) {
  Entry* entry = next_to_send(now);
  if (entry == nullptr) return std::nullopt;
  if (entry->builder) {
    entry->batch = std::move(*entry->builder).finish();
    entry->builder.reset();
  }
  if (options_.idempotent && !entry->has_sequence) assign_sequence(*entry);
  entry->in_flight = true;
  ++entry->attempts;
  ++in_flight_;
  return Attempt{entry->number, entry->batch.bytes};
}

SendQueue::Entry* SendQueue::next_to_send(Instant now) {
  if (needs_producer_id() || sequence_broken_ || now < retry_at_) return nullptr;
  if (in_flight_ >= (may_pipeline_ ? options_.max_in_flight : 1)) return nullptr;
  // Counted from the oldest unsettled batch, which a retry must still find in the broker's window.
  for (std::size_t i = 0; i < std::min(batches_.size(), duplicate_window); ++i) {
    Entry& entry = batches_[i];
    if (entry.delivery || entry.in_flight) continue;
    const bool lingers =
        entry.builder && i + 1 == batches_.size() && now < entry.created + options_.linger;
    return lingers ? nullptr : &entry;
  }
  return nullptr;
}

void SendQueue::assign_sequence(Entry& entry) {
  // An earlier attempt's request may still refer to the bytes.
  if (entry.attempts > 0) entry.batch.bytes = Bytes::copy_of(entry.batch.bytes.view());
  BatchHeader& header = entry.batch.header;
  header.producer = producer_id_;
  header.producer_epoch = epoch_;
  header.base_sequence = next_sequence_;
  entry.batch.seal();
  entry.has_sequence = true;
  next_sequence_ = add_to_sequence(next_sequence_, header.record_count);
}

void SendQueue::finish_attempt(std::uint64_t batch, const AttemptOutcome& outcome, Instant now) {
  --in_flight_;
  const bool succeeded = outcome.fate == Fate::acknowledged || outcome.fate == Fate::sent;
  if (!succeeded) {
    may_pipeline_ = false;
    retry_at_ = now + retry_backoff_;
  }
  // It is gone if it expired while in flight.
  if (const auto entry = std::ranges::find(batches_, batch, &Entry::number);
      entry != batches_.end()) {
    entry->in_flight = false;
    if (succeeded) {
      entry->delivery = {outcome.fate, partition_, outcome.base_offset};
      if (in_flight_ == 0) may_pipeline_ = true;
      obstacle_.clear();
    } else {
      on_failure(*entry, outcome);
    }
  }
  if (sequence_broken_ && in_flight_ == 0) restart_sequence();
}

void SendQueue::on_failure(Entry& entry, const AttemptOutcome& outcome) {
  entry.may_be_written |= outcome.fate == Fate::maybe_written;
  const bool out_of_sequence =
      options_.idempotent && (outcome.error == ErrorCode::out_of_order_sequence_number ||
                              outcome.error == ErrorCode::invalid_producer_epoch);
  const bool is_oldest = std::ranges::all_of(batches_, [&](const Entry& other) {
    return other.number >= entry.number || other.delivery.has_value();
  });
  if (out_of_sequence && !is_oldest) {
    --entry.attempts;  // No fault of its own: it came after a batch that has to be sent again.
    return;
  }
  if (outcome.error != ErrorCode::none) entry.last_error = outcome.error;
  obstacle_ = outcome.reason;

  if (out_of_sequence && !entry.may_be_written) {
    sequence_broken_ = true;
  } else if (!is_retriable(outcome.error) || entry.attempts > options_.max_retries) {
    give_up(entry, outcome.reason);
  }
}

void SendQueue::give_up(Entry& entry, std::string reason) {
  entry.delivery = {
      .fate = entry.may_be_written || entry.in_flight ? Fate::maybe_written : Fate::not_written,
      .partition = partition_,
      .error = entry.last_error,
      .reason = std::move(reason)};
}

// The leader lacks a batch that we gave up on, and will take no later one in this epoch.
void SendQueue::restart_sequence() {
  for (Entry& entry : batches_) {
    if (!entry.has_sequence || entry.delivery) continue;
    entry.has_sequence = false;
    // Under a new number the leader could not tell that it has the batch already.
    if (entry.may_be_written) give_up(entry, "an earlier batch failed while this one was in doubt");
  }
  if (raw(epoch_) == INT16_MAX) {
    has_identity_ = false;
  } else {
    epoch_ = successor(epoch_);
  }
  next_sequence_ = 0;
  sequence_broken_ = false;
  may_pipeline_ = false;
}

std::optional<SettledBatch> SendQueue::take_settled(Instant now) {
  if (batches_.empty()) return std::nullopt;
  Entry& entry = batches_.front();
  if (!entry.delivery) {
    if (now < entry.created + options_.delivery_timeout) return std::nullopt;
    give_up(entry,
            fmt::format("not delivered within {} ms: {}", to_millis(options_.delivery_timeout),
                        obstacle_.empty() ? "the leader has not answered" : obstacle_));
  }
  SettledBatch settled{std::move(*entry.delivery), std::move(entry.callbacks),
                       entry.buffered_bytes};
  batches_.pop_front();
  return settled;
}

std::optional<Instant> SendQueue::next_deadline(Instant now) const {
  if (batches_.empty()) return std::nullopt;
  Instant deadline = batches_.front().created + options_.delivery_timeout;
  for (const Instant other : {retry_at_, batches_.back().created + options_.linger}) {
    if (other > now) deadline = std::min(deadline, other);
  }
  return deadline;
}

}  // namespace paceline
