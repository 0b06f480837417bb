#pragma once

#include <deque>
#include <vector>

#include "base/callback.h"
#include "client/delivery.h"
#include "protocol/records.h"

namespace paceline {

// How one attempt to write a batch ended.
struct AttemptOutcome {
  Fate fate = Fate::not_written;
  std::optional<Offset> base_offset;
  ErrorCode error = ErrorCode::none;  // None also when no response came.
  std::string reason;
};

// A batch whose fate is final.
struct SettledBatch {
  Delivery first;  // The other records differ only in their offsets.
  std::vector<Callback<const Delivery&>> callbacks;
  std::size_t buffered_bytes = 0;
};

// One partition's batches, from the first record until their fate is known. It numbers them,
// decides which may be sent and gives up on them. It does no I/O.
class SendQueue {
 public:
  struct Attempt {
    std::uint64_t batch;
    Bytes bytes;
  };

  SendQueue(std::int32_t partition, const ProducerOptions& options, Duration retry_backoff);

  // Returns how much of the producer's buffer the record takes.
  std::size_t add(const Record& record, Callback<const Delivery&> done, Instant now);

  bool empty() const { return batches_.empty(); }
  bool has_attempts_in_flight() const { return in_flight_ > 0; }

  // An idempotent queue sends nothing without an id. It needs another when its epochs run out.
  bool needs_producer_id() const { return options_.idempotent && !has_identity_; }
  ProducerId producer_id() const { return producer_id_; }
  void set_producer_id(ProducerId id);

  // Each attempt must be finished, in the order begun.
  std::optional<Attempt> begin_attempt(Instant now);
  void finish_attempt(std::uint64_t batch, const AttemptOutcome& outcome, Instant now);

  // What keeps batches from being sent, for the report if they expire.
  void note_obstacle(std::string reason) { obstacle_ = std::move(reason); }

  // The oldest batch, if its fate is known or its time is up.
  std::optional<SettledBatch> take_settled(Instant now);

  // When the passing of time alone will next make a difference.
  std::optional<Instant> next_deadline(Instant now) const;

 private:
  struct Entry {
    std::uint64_t number = 0;
    Instant created;
    std::optional<BatchBuilder> builder;  // Until the first attempt.
    Batch batch;
    std::vector<Callback<const Delivery&>> callbacks;
    std::size_t buffered_bytes = 0;

    std::int64_t attempts = 0;
    bool has_sequence = false;
    bool in_flight = false;
    bool may_be_written = false;  // Some attempt ended without a clear refusal.
    ErrorCode last_error = ErrorCode::none;
    std::optional<Delivery> delivery;
  };

  Entry* next_to_send(Instant now);
  void assign_sequence(Entry& entry);
  void on_failure(Entry& entry, const AttemptOutcome& outcome);
  void give_up(Entry& entry, std::string reason);
  void restart_sequence();

  std::int32_t partition_;
  ProducerOptions options_;
  Duration retry_backoff_;

  std::deque<Entry> batches_;
  std::uint64_t batches_made_ = 0;
  std::size_t in_flight_ = 0;
  std::string obstacle_;

  bool has_identity_ = false;
  ProducerId producer_id_{-1};
  ProducerEpoch epoch_{};
  std::int32_t next_sequence_ = 0;
  bool sequence_broken_ = false;

  // A leader that has no state for a producer accepts any sequence, so if it refused one batch it
  // could take the next, out of order. Batches go one at a time until one has been acknowledged.
  bool may_pipeline_ = false;
  Instant retry_at_ = Instant::min();
};

}  // namespace paceline
