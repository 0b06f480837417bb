#pragma once

#include <optional>
#include <set>

#include "coordinator/answer.h"
#include "coordinator/state_entry.h"
#include "coordinator/transaction_records.h"
#include "metadata/image.h"

namespace paceline {

// As Kafka spells it, such as PrepareCommit.
std::string_view name_of(TransactionState state);

// The rules for one transactional id: who holds it, and what becomes of its current transaction.
// Every change must be stored. Nothing but `complete` may be called while it is ending.
class Transaction {
 public:
  Transaction() = default;
  explicit Transaction(TransactionValue stored);
  // It leaves out topics that have been deleted.
  TransactionValue stored(const Image& image) const;

  bool exists() const { return holder_.id != ProducerId{-1}; }
  ProducerIdentity holder() const { return holder_; }
  TransactionState state() const { return state_; }
  bool is_ending() const {
    return state_ == TransactionState::committing || state_ == TransactionState::aborting;
  }
  bool is_open() const { return state_ == TransactionState::ongoing || is_ending(); }
  const std::set<PartitionId>& partitions() const { return partitions_; }
  std::int32_t timeout_ms() const { return timeout_ms_; }
  Timestamp began_at() const { return began_at_; }
  Timestamp updated_at() const { return updated_at_; }
  std::uint32_t revision() const { return revision_; }  // Differs after every change.

  // `fresh_id` is used only for a new holder, or one whose epochs have run out.
  struct Claim {
    std::optional<ProducerIdentity> as;  // A producer that goes on, and is not a new instance.
    std::int32_t timeout_ms = 0;
    std::optional<ProducerId> fresh_id;
  };
  // If that leaves it ending, the claim must be made again afterwards.
  Refusable<> claim(const Claim& claim, Timestamp now);

  Refusable<> add(ProducerIdentity producer, const std::vector<PartitionId>& partitions,
                  Timestamp now);
  Refusable<> check_has(ProducerIdentity producer, PartitionId partition) const;

  struct End {
    ProducerIdentity producer;
    Ending ending = Ending::abort;
    bool raises_epoch = false;  // As transaction.version 2 does.
    std::optional<ProducerId> fresh_id;
  };
  // Returns who the producer is from now on.
  Refusable<ProducerIdentity> end(const End& request, Timestamp now);
  void time_out(Timestamp now);
  // Every partition has its marker.
  void complete(Timestamp now);

  // With this one, a producer needs a fresh id to go on. The last epoch is kept for its markers.
  static constexpr ProducerEpoch last_usable_epoch{INT16_MAX - 1};

 private:
  Refusable<> check_holder(ProducerIdentity producer) const;
  Refusable<ProducerIdentity> answer_repeat(Ending ending) const;
  void decide(Ending ending, Timestamp now);
  void raise_epoch();
  void note_change(Timestamp now);

  ProducerIdentity holder_;
  // The same producer before its epoch rose, until it shows that it has heard of that.
  std::optional<ProducerIdentity> previous_;
  std::optional<ProducerId> next_id_;
  TransactionState state_ = TransactionState::empty;
  bool timed_out_ = false;
  std::int32_t timeout_ms_ = 0;
  std::uint32_t revision_ = 0;
  std::set<PartitionId> partitions_;
  Timestamp began_at_ = no_timestamp;
  Timestamp updated_at_ = no_timestamp;
};

}  // namespace paceline
