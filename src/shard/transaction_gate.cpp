#include "shard/transaction_gate.h"

#include "base/marks.h"
#include "protocol/internal_topics.h"

namespace paceline {
namespace {

constexpr std::size_t most_bytes_being_asked = 8 * mib;

Refusable<> verdict_on_enlistment(ErrorCode error) {
  switch (error) {
    case ErrorCode::none:
      return {};
    case ErrorCode::producer_fenced:
      return refuse(ErrorCode::invalid_producer_epoch,
                    "The transaction has ended, or another producer has taken its id.");
    case ErrorCode::transaction_abortable:
      reached(Mark::write_outside_transaction_refused);
      return refuse(error, "The partition has not been added to the transaction.");
    case ErrorCode::invalid_request:
      return refuse(error, "The transactional id is empty.");
    case ErrorCode::invalid_producer_id_mapping:
      return refuse(error, "The producer does not hold that transactional id.");
    case ErrorCode::policy_violation:
      return refuse(error, "The coordinator's transaction.state.max.bytes.per.shard is used up.");
    default:
      return refuse(ErrorCode::coordinator_not_available,
                    "The transaction's coordinator could not confirm the write: {}.",
                    name_of(error));
  }
}

}  // namespace

TransactionGate::TransactionGate(ShardContext& context, const ReplicaTable& replicas,
                                 TransactionLinks& links)
    : context_(context),
      replicas_(replicas),
      links_(links),
      most_aborted_(context.settings.layers().size("transaction.aborted.max.bytes") /
                    (sizeof(AbortedTransaction) * context.count)) {}

void TransactionGate::admit_batch(Replica& leader, Enlistment enlistment, Answer<void> done) {
  const ProducerIdentity producer = enlistment.producer;
  const OpenTransaction* open = leader.log().transactions().find_open(producer.id);
  if (open != nullptr && open->epoch == producer.epoch &&
      !queues_.contains({leader.id(), producer.id}))
    return done({});
  enlist(leader, std::move(enlistment), std::move(done));
}

void TransactionGate::enlist(Replica& leader, Enlistment enlistment, Answer<void> done) {
  if (Refusable<> room = check_room_for_aborts(leader); !room) return done(std::move(room));
  const Key key{leader.id(), enlistment.producer.id};
  const std::size_t bytes = bytes_per_node + enlistment.transactional_id->size();
  if (!queues_.contains(key) && bytes_being_asked_ + bytes > most_bytes_being_asked)
    return done(refuse(ErrorCode::coordinator_not_available,
                       "Too many writes are waiting for their transactions' coordinators."));
  const auto [queue, is_new] = queues_.try_emplace(key);
  queue->second.waiters.push_back({std::move(enlistment), leader.role(), std::move(done)});
  if (!is_new) return;
  bytes_being_asked_ += queue->second.bytes = bytes;
  ask(key);
}

void TransactionGate::note_marker(PartitionId partition, ProducerId producer) {
  if (Queue* queue = find_in(queues_, Key{partition, producer})) queue->is_overtaken = true;
}

void TransactionGate::ask(const Key& key) {
  Queue& queue = queues_.at(key);
  queue.is_overtaken = false;
  const Topic* topic = find_transactions_topic(context_.image);
  if (topic == nullptr) return on_reply(key, ErrorCode::coordinator_not_available);
  const auto& [id, producer, adds] = queue.waiters.front().enlistment;
  const PartitionId coordinator{topic->id, internal_partition_of(*id, topic->partition_count)};
  links_.call(coordinator,
              EnlistRequest{.coordinator = coordinator,
                            .transactional_id = *id,
                            .producer = producer.id,
                            .epoch = producer.epoch,
                            .partition = key.first,
                            .adds = adds},
              lifetime_.guard([this, key](ErrorCode error) { on_reply(key, error); }));
}

void TransactionGate::on_reply(const Key& key, ErrorCode error) {
  Queue& queue = queues_.at(key);
  // Meanwhile the marker may have gone to another leader.
  const bool is_deposed = queue.waiters.front().role.expired();
  if (queue.is_overtaken && !is_deposed && error == ErrorCode::none) {
    reached(Mark::enlistment_overtaken_by_marker);
    return ask(key);
  }
  const Refusable<> verdict =
      is_deposed ? refusal(ErrorCode::not_leader_or_follower) : verdict_on_enlistment(error);
  const Enlistment asked = queue.waiters.front().enlistment;
  while (!queue.waiters.empty() && queue.waiters.front().role.expired() == is_deposed &&
         queue.waiters.front().enlistment == asked) {
    queue.waiters.front().done(verdict);
    queue.waiters.pop_front();
  }
  if (!queue.waiters.empty()) return ask(key);
  bytes_being_asked_ -= queue.bytes;
  queues_.erase(key);
}

Refusable<> TransactionGate::check_room_for_aborts(const Replica& replica) {
  if (context_.loop.now() >= next_count_) {
    next_count_ = context_.loop.now() + 1s;
    std::size_t total = 0;
    std::size_t holders = 0;
    for (const auto& [id, other] : replicas_) {
      const std::size_t count = other->log().transactions().aborted_count();
      total += count;
      holders += count > 0 ? 1 : 0;
    }
    aborted_share_ = total > most_aborted_ ? most_aborted_ / holders : SIZE_MAX;
  }
  const std::size_t count = replica.log().transactions().aborted_count();
  if (count <= aborted_share_) return {};
  const auto full =
      refuse(ErrorCode::policy_violation,
             "The log holds {} aborted transactions, and transaction.aborted.max.bytes is used up. "
             "It takes new ones once retention or compaction has removed some.",
             count);
  context_.complain(replica.name(), {full.error().message});
  return full;
}

}  // namespace paceline
