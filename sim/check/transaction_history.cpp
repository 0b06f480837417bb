#include "sim/check/transaction_history.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline::sim {

void TransactionHistory::on_claimed(ProducerIdentity producer) {
  ProducerEpoch& newest = newest_epochs_[producer.id];
  newest = std::max(newest, producer.epoch);
}

TransactionId TransactionHistory::begin(std::string owner, ProducerIdentity producer) {
  attempts_.push_back({std::move(owner), producer});
  return TransactionId{std::ssize(attempts_) - 1};
}

std::string TransactionHistory::add_write(TransactionId id, NamedPartition partition,
                                          std::string key, std::size_t padding) {
  std::string value = fmt::format("t{}w{}{}", id, writes_.size(), std::string(padding, '.'));
  writes_.emplace(value, Write{id, std::move(partition), std::move(key)});
  return value;
}

void TransactionHistory::on_written(std::string_view value, Offset offset) {
  writes_.find(value)->second.offset = offset;
}

void TransactionHistory::on_commit_sent(TransactionId id) {
  Attempt& attempt = at(id);
  if (attempt.fate != Fate::not_committed) return;
  const bool is_zombie = attempt.producer.epoch < newest_epochs_[attempt.producer.id];
  attempt.fate = is_zombie ? Fate::fenced_before_commit : Fate::in_doubt;
}

Result<> TransactionHistory::on_known_committed(TransactionId id, std::string_view how) {
  Attempt& attempt = at(id);
  if (attempt.fate == Fate::not_committed)
    return failure("transaction {} of {} was {}, though nobody asked to commit it", id,
                   attempt.owner, how);
  if (attempt.fate == Fate::fenced_before_commit)
    return failure(
        "a zombie wrote: transaction {} of {} was {}, though its producer had been replaced", id,
        attempt.owner, how);
  attempt.fate = Fate::committed;
  return {};
}

Result<> TransactionHistory::on_consumed(const NamedPartition& partition, Offset offset,
                                         std::string_view value) {
  const std::string place =
      fmt::format("{}-{} offset {}", partition.topic, partition.index, offset);
  Write* write = find_in(writes_, value);
  if (write == nullptr || write->partition != partition)
    return failure("{} holds {}, which nobody wrote there", place, quoted(value));
  const auto earlier = std::exchange(write->consumed_at, offset);
  if (earlier && earlier != offset && remembers_producers_ && write->key.empty())
    return failure("{} was duplicated: it is at {} and at offset {}", quoted(value), place,
                   *earlier);
  return on_known_committed(write->transaction, "read at " + place);
}

Result<> TransactionHistory::on_offset_fetched(const std::string& owner, Offset offset) {
  if (offset == Offset{-1}) return {};
  const TransactionId id{raw(offset)};
  if (raw(id) < 0 || raw(id) >= std::ssize(attempts_) || at(id).owner != owner ||
      !at(id).has_offset)
    return failure("group {} has offset {}, which nobody sent", owner, offset);
  return on_known_committed(id, "shown as its group's offset");
}

Result<> TransactionHistory::check_complete(const NamedPartition& partition,
                                            const TransactionalLog& log, Offset from,
                                            Offset to) const {
  for (const auto& [value, write] : writes_) {
    if (write.partition != partition || !is_committed(write.transaction) || write.offset < from ||
        write.offset >= to)
      continue;
    const std::string* found = find_in(log, *write.offset);
    if (found == nullptr || *found != value)
      return failure(
          "transaction {} is torn: it committed, but a consumer of {}-{} did not get offset {}",
          write.transaction, partition.topic, partition.index, *write.offset);
  }
  return {};
}

Result<> TransactionHistory::check_last_of_each_key(const NamedPartition& partition,
                                                    const TransactionalLog& log) const {
  std::map<std::string, Offset> last_read;
  for (const auto& [offset, value] : log) {
    if (const Write* write = find_in(writes_, value)) last_read[write->key] = offset;
  }
  for (const auto& [value, write] : writes_) {
    if (write.partition != partition || !is_committed(write.transaction)) continue;
    const Offset* last = find_in(last_read, write.key);
    if (last == nullptr || *last < write.offset)
      return failure(
          "transaction {} is torn: it committed key {} at {}-{} offset {}, and a consumer got "
          "nothing as late",
          write.transaction, write.key, partition.topic, partition.index, write.offset.value());
  }
  return {};
}

Result<> TransactionHistory::check_last_offset(const std::string& owner, Offset offset) const {
  Offset expected{-1};
  for (Offset number{}; const Attempt& attempt : attempts_) {
    if (attempt.owner == owner && attempt.has_offset && attempt.fate == Fate::committed)
      expected = number;
    number = successor(number);
  }
  if (offset == expected) return {};
  return failure("transaction {} is torn: it committed, but group {} has offset {}", expected,
                 owner, offset);
}

}  // namespace paceline::sim
