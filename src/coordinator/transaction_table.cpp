#include "coordinator/transaction_table.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "protocol/fields.h"

namespace paceline {
namespace {

constexpr std::int16_t transaction_key_kind = 0;
constexpr Encoding transaction_encoding{.version = 1};
constexpr Duration transaction_commit_timeout = 5s;
constexpr Duration longest_wait_for_markers = 1s;
constexpr std::size_t most_requests_awaiting_markers = 4096;
constexpr std::size_t bytes_per_enlisted_partition = 64;
constexpr std::int64_t least_idle_ms_for_eviction = 3'600'000;

std::unexpected<Refusal> out_of_room() {
  return refuse(ErrorCode::policy_violation, "transaction.state.max.bytes.per.shard is used up.");
}

}  // namespace

TransactionTable::~TransactionTable() {
  for (const auto& [id, slot] : slots_) world_.bytes_used -= slot.bytes;
}

Result<> TransactionTable::replay(const StateEntry& entry) {
  Reader key(entry.key, key_encoding);
  if (key.integer<std::int16_t>() != transaction_key_kind) return failure("its kind is not known");
  const std::string id = TRY(decode<TransactionKey>(key)).id;
  if (auto value = TRY(decode_versioned<TransactionValue>(entry.value, transaction_encoding))) {
    slots_[id].transaction = Transaction(std::move(*value));
  } else {
    slots_.erase(id);
  }
  return {};
}

void TransactionTable::resume(Offset log_end) {
  end_ = log_end;
  for (auto next = slots_.begin(); next != slots_.end(); settle(next++)) {
    auto& [id, slot] = *next;
    const Transaction& transaction = slot.transaction;
    if (transaction.is_ending()) {
      reached(Mark::transaction_finished_after_failover);
      // What the previous leader wrote last may not be committed yet.
      decided_.emplace(log_end, id);
    } else if (transaction.is_open()) {
      // It began by another broker's clock, which may be wrong either way.
      const Duration timeout = from_millis(transaction.timeout_ms());
      const Duration age = from_millis(
          raw(world_.wall_time) - std::clamp(raw(transaction.began_at()), std::int64_t{0},
                                             std::max(raw(world_.wall_time), std::int64_t{0})));
      slot.times_out = world_.now + timeout - std::min(age, timeout);
    }
  }
}

template <typename Response, typename Act>
void TransactionTable::step(const std::string& id, Act act, Answer<Response> answer,
                            AfterMarkers after) {
  if (id.empty()) return answer(refusal(ErrorCode::invalid_request));
  if (!can_commit_) return answer(refusal(ErrorCode::coordinator_not_available));
  const auto entry = slots_.try_emplace(id).first;
  Transaction& transaction = entry->second.transaction;
  if (!transaction.is_ending()) {
    const std::uint32_t revision = transaction.revision();
    Refusable<Response> outcome = act(transaction);
    // Even if nothing changed, since only a commit shows that we are still the coordinator. From
    // one that has been deposed, a yes would start a transaction that nobody ends, and a no would
    // stop a producer that has done no wrong. Deleting the empty id is the cheapest entry.
    changed_.insert(transaction.revision() != revision ? id : "");
    if (transaction.is_ending()) just_decided_.push_back(id);
    if (after == AfterMarkers::nothing || !transaction.is_ending()) {
      replies_.push_back(held_answer(std::move(answer), std::move(outcome)));
      return settle(entry);
    }
  }
  if (waiter_count_ < most_requests_awaiting_markers) {
    ++waiter_count_;
    entry->second.waiters.push_back({world_.now + longest_wait_for_markers,
                                     [this, id, after, act = std::move(act),
                                      answer = std::move(answer)](ErrorCode error) mutable {
                                       error == ErrorCode::none
                                           ? step(id, std::move(act), std::move(answer), after)
                                           : answer(refusal(error));
                                     }});
  } else {
    answer(refusal(ErrorCode::concurrent_transactions));
  }
  settle(entry);
}

void TransactionTable::settle(Slots::iterator entry) {
  auto& [id, slot] = *entry;
  const Transaction& transaction = slot.transaction;
  if (transaction.state() != TransactionState::ongoing) {
    slot.times_out.reset();
  } else if (!slot.times_out) {
    slot.times_out = world_.now + from_millis(transaction.timeout_ms());
  }
  const auto wake = slot.waiters.empty() ? slot.times_out : slot.waiters.front().deadline;
  if (slot.wake && slot.wake != wake) wakes_.erase({*slot.wake, id});
  if (std::exchange(slot.wake, wake) != wake && wake) wakes_.emplace(*wake, id);
  world_.bytes_used -= slot.bytes;
  if (!transaction.exists()) {
    slots_.erase(entry);
    return;
  }
  slot.bytes = sizeof slot + (2 * (bytes_per_node + id.size())) +
               (transaction.partitions().size() * bytes_per_enlisted_partition);
  world_.bytes_used += slot.bytes;
  if (!next_expiry_check_) next_expiry_check_ = world_.now + world_.expiry_interval;
}

void TransactionTable::claim(const std::string& id, const Transaction::Claim& claim,
                             Answer<ProducerIdentity> answer) {
  if (!id.empty() && (claim.timeout_ms <= 0 || claim.timeout_ms > world_.longest_timeout_ms))
    return answer(refusal(ErrorCode::invalid_transaction_timeout));
  if (!slots_.contains(id) && world_.bytes_used >= world_.most_bytes && !evict_idlest_ids())
    return answer(out_of_room());
  step(
      id,
      [this, claim](Transaction& transaction) -> Refusable<ProducerIdentity> {
        TRY(transaction.claim(claim, world_.wall_time));
        return transaction.holder();
      },
      std::move(answer), AfterMarkers::ask_again);
}

void TransactionTable::add(const std::string& id, ProducerIdentity producer,
                           std::vector<PartitionId> partitions, Answer<void> answer) {
  // Ours may be the older metadata, and later on an unknown partition is taken to be deleted.
  if (!std::ranges::all_of(partitions, [&](PartitionId partition) {
        return world_.image.find_partition(partition) != nullptr;
      }))
    return answer(refusal(ErrorCode::unknown_topic_or_partition));
  step(
      id,
      [this, producer,
       partitions = std::move(partitions)](Transaction& transaction) -> Refusable<> {
        // A full coordinator takes no new ids, but those that it has must still be able to work.
        if (world_.bytes_used >= 2 * world_.most_bytes) return out_of_room();
        return transaction.add(producer, partitions, world_.wall_time);
      },
      std::move(answer));
}

void TransactionTable::verify(const std::string& id, ProducerIdentity producer,
                              PartitionId partition, Answer<void> answer) {
  step(
      id,
      [=](const Transaction& transaction) { return transaction.check_has(producer, partition); },
      std::move(answer));
}

void TransactionTable::end(const std::string& id, const Transaction::End& request,
                           Answer<ProducerIdentity> answer) {
  step(
      id,
      [this, request](Transaction& transaction) {
        return transaction.end(request, world_.wall_time);
      },
      std::move(answer));
}

void TransactionTable::describe(const std::string& id,
                                Answer<DescribeTransactionsResponse::Described> answer) {
  Refusable<DescribeTransactionsResponse::Described> outcome =
      refusal(id.empty() ? ErrorCode::invalid_request : ErrorCode::transactional_id_not_found);
  if (const Slot* slot = find_in(slots_, id)) {
    const TransactionValue value = slot->transaction.stored(world_.image);
    outcome = {.id = id,
               .state = std::string{name_of(value.state)},
               .timeout_ms = value.timeout_ms,
               .began_at = value.began_at,
               .producer = value.producer,
               .epoch = value.epoch};
    for (const auto& topic : *value.topics)
      outcome->topics.push_back({topic.name, topic.partitions});
  }
  replies_.push_back(held_answer(std::move(answer), std::move(outcome)));
}

void TransactionTable::for_each(
    const std::function<void(const std::string&, const Transaction&)>& visit) const {
  for (const auto& [id, slot] : slots_) visit(id, slot.transaction);
}

void TransactionTable::on_markers_written(const std::string& id) {
  const auto entry = slots_.find(id);
  INVARIANT(entry != slots_.end() && entry->second.transaction.is_ending(),
            "markers for a transaction that is not ending");
  Transaction& transaction = entry->second.transaction;
  ++(transaction.state() == TransactionState::committing ? world_.committed : world_.aborted);
  transaction.complete(world_.wall_time);
  changed_.insert(id);
  std::vector<Waiter> waiters = std::exchange(entry->second.waiters, {});
  waiter_count_ -= waiters.size();
  settle(entry);
  for (Waiter& waiter : waiters) waiter.proceed(ErrorCode::none);
}

void TransactionTable::on_time() {
  gate_.fail_overdue(world_.now, ErrorCode::coordinator_not_available);
  while (!wakes_.empty() && wakes_.begin()->first <= world_.now) {
    const auto entry = slots_.find(wakes_.begin()->second);
    auto& [id, slot] = *entry;
    if (slot.times_out) {
      slot.transaction.time_out(world_.wall_time);
      ++world_.timed_out;
      changed_.insert(id);
      just_decided_.push_back(id);
    }
    waiter_count_ -= std::erase_if(slot.waiters, [&](Waiter& waiter) {
      if (waiter.deadline > world_.now) return false;
      waiter.proceed(ErrorCode::concurrent_transactions);
      return true;
    });
    settle(entry);
  }
  if (next_expiry_check_ && *next_expiry_check_ <= world_.now) {
    next_expiry_check_.reset();
    expire_ids(world_.id_lifetime_millis);
  }
}

// Or an application that takes a new id for each run would shut out all others for a week.
bool TransactionTable::evict_idlest_ids() {
  if (world_.now < next_eviction_) return false;
  Timestamp oldest = world_.wall_time;
  for (const auto& [id, slot] : slots_) {
    if (!slot.transaction.is_open()) oldest = std::min(oldest, slot.transaction.updated_at());
  }
  const std::int64_t longest_idle_ms = raw(world_.wall_time) - raw(oldest);
  const std::size_t count = slots_.size();
  expire_ids(std::max(longest_idle_ms - (longest_idle_ms / 8), least_idle_ms_for_eviction));
  if (slots_.size() == count) next_eviction_ = world_.now + 1s;
  return slots_.size() < count;
}

void TransactionTable::expire_ids(std::int64_t idle_ms) {
  for (auto next = slots_.begin(); next != slots_.end(); settle(next++)) {
    Transaction& transaction = next->second.transaction;
    if (!can_commit_ || transaction.is_open() ||
        !older_than(transaction.updated_at(), world_.wall_time, idle_ms))
      continue;
    reached(Mark::transactional_id_expired);
    transaction = {};
    changed_.insert(next->first);
  }
}

void TransactionTable::abandon(ErrorCode reason) {
  for (auto& [id, slot] : slots_) {
    for (Waiter& waiter : std::exchange(slot.waiters, {})) waiter.proceed(reason);
  }
  for (Callback<ErrorCode>& reply : std::exchange(replies_, {})) reply(reason);
  gate_.fail_overdue(Instant::max(), reason);
}

std::vector<std::vector<StateEntry>> TransactionTable::take_changes() {
  std::vector<std::vector<StateEntry>> changes;
  for (const std::string& id : std::exchange(changed_, {})) {
    StateEntry entry{encode_numbered(transaction_key_kind, TransactionKey{id}, key_encoding)};
    if (const Slot* slot = find_in(slots_, id))
      entry.value = encode_numbered(transaction_encoding.version,
                                    slot->transaction.stored(world_.image), transaction_encoding);
    changes.push_back({std::move(entry)});
  }
  end_ = end_ + std::ssize(changes);
  for (std::string& id : std::exchange(just_decided_, {})) decided_.emplace(end_, std::move(id));
  for (Callback<ErrorCode>& reply : std::exchange(replies_, {}))
    gate_.hold(end_, world_.now + transaction_commit_timeout, std::move(reply));
  return changes;
}

std::vector<TransactionTable::Decision> TransactionTable::take_decisions() {
  std::vector<Decision> decisions;
  while (!decided_.empty() && decided_.begin()->first <= committed_) {
    std::string id = std::move(decided_.extract(decided_.begin()).mapped());
    const Transaction& transaction = slots_.at(id).transaction;
    const bool commits = transaction.state() == TransactionState::committing;
    decisions.push_back({std::move(id), transaction.holder(),
                         commits ? Ending::commit : Ending::abort, transaction.partitions()});
  }
  return decisions;
}

std::optional<Instant> TransactionTable::next_deadline() const {
  const Instant first = std::min({gate_.next_deadline().value_or(Instant::max()),
                                  next_expiry_check_.value_or(Instant::max()),
                                  wakes_.empty() ? Instant::max() : wakes_.begin()->first});
  return first == Instant::max() ? std::nullopt : std::optional{first};
}

}  // namespace paceline
