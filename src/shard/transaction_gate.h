#pragma once

#include <deque>
#include <map>

#include "coordinator/answer.h"
#include "coordinator/state_entry.h"
#include "shard/enlistment.h"
#include "shard/replica_table.h"
#include "shard/transaction_links.h"

namespace paceline {

// Keeps a transactional write out of a log until the coordinator has confirmed that it will send
// that log a marker. Anything else would open a transaction that nobody ends.
class TransactionGate {
 public:
  TransactionGate(ShardContext& context, const ReplicaTable& replicas, TransactionLinks& links);

  // `done` must write at once, or not at all. One producer's writes keep their order.
  void admit_batch(Replica& leader, Enlistment enlistment, Answer<void> done);
  // The same, but it always asks. For a group's coordinator, whose log may lag behind its markers.
  void enlist(Replica& leader, Enlistment enlistment, Answer<void> done);

  // A confirmation that is on its way may be about the transaction that this marker ends.
  void note_marker(PartitionId partition, ProducerId producer);

 private:
  using Key = std::pair<PartitionId, ProducerId>;
  struct Waiter {
    Enlistment enlistment;
    std::weak_ptr<const void> role;
    Answer<void> done;
  };
  struct Queue {
    std::deque<Waiter> waiters;  // The coordinator is being asked about the first.
    bool is_overtaken = false;
    std::size_t bytes = 0;  // Of the question.
  };

  void ask(const Key& key);
  void on_reply(const Key& key, ErrorCode error);
  Refusable<> check_room_for_aborts(const Replica& replica);

  ShardContext& context_;
  const ReplicaTable& replicas_;
  TransactionLinks& links_;
  std::map<Key, Queue> queues_;
  std::size_t bytes_being_asked_ = 0;
  std::size_t most_aborted_;
  std::size_t aborted_share_ = SIZE_MAX;  // For each log, as of the last count.
  Instant next_count_;
  Lifetime lifetime_;
};

}  // namespace paceline
