#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/result.h"
#include "client/group_offsets.h"
#include "protocol/marker.h"

namespace paceline::sim {

enum class TransactionId : std::int64_t {};

// What one read_committed consumer has been given of one partition, without a break.
using TransactionalLog = std::map<Offset, std::string>;

// All that transactional producers sent and were told, kept outside every node. Each call that
// returns an error has found a broken promise.
class TransactionHistory {
 public:
  // Without it, a retry may be written twice.
  explicit TransactionHistory(bool remembers_producers)
      : remembers_producers_(remembers_producers) {}

  void on_claimed(ProducerIdentity producer);
  TransactionId begin(std::string owner, ProducerIdentity producer);
  // Returns the value to write. A key says that the log may drop the record, and its producer with
  // it.
  std::string add_write(TransactionId id, NamedPartition partition, std::string key,
                        std::size_t padding);
  void on_written(std::string_view value, Offset offset);
  // Its offset is its own number, in a group named after its owner.
  void add_offset(TransactionId id) { at(id).has_offset = true; }
  void on_commit_sent(TransactionId id);
  Result<> on_commit_acknowledged(TransactionId id) {
    ++commits_acknowledged_;
    return on_known_committed(id, "acknowledged");
  }

  Result<> on_consumed(const NamedPartition& partition, Offset offset, std::string_view value);
  Result<> on_offset_fetched(const std::string& owner, Offset offset);

  // These take a transaction that nobody has seen for aborted, so all else must have been read.
  // Every committed record in the range must be in the log.
  Result<> check_complete(const NamedPartition& partition, const TransactionalLog& log, Offset from,
                          Offset to) const;
  // For a compacted partition: the last committed record of each key.
  Result<> check_last_of_each_key(const NamedPartition& partition,
                                  const TransactionalLog& log) const;
  Result<> check_last_offset(const std::string& owner, Offset offset) const;

  std::uint64_t commits_acknowledged() const { return commits_acknowledged_; }

 private:
  struct Write {
    TransactionId transaction;
    NamedPartition partition;
    std::string key;
    std::optional<Offset> offset;  // As acknowledged.
    std::optional<Offset> consumed_at;
  };
  enum class Fate : std::uint8_t { not_committed, fenced_before_commit, in_doubt, committed };
  struct Attempt {
    std::string owner;
    ProducerIdentity producer;
    Fate fate = Fate::not_committed;
    bool has_offset = false;
  };

  Attempt& at(TransactionId id) { return attempts_.at(static_cast<std::size_t>(id)); }
  bool is_committed(TransactionId id) const {
    return attempts_.at(static_cast<std::size_t>(id)).fate == Fate::committed;
  }
  Result<> on_known_committed(TransactionId id, std::string_view how);

  bool remembers_producers_;
  std::vector<Attempt> attempts_;
  std::map<std::string, Write, std::less<>> writes_;  // By value.
  std::map<ProducerId, ProducerEpoch> newest_epochs_;
  std::uint64_t commits_acknowledged_ = 0;
};

}  // namespace paceline::sim
