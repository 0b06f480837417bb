#pragma once

#include <map>
#include <vector>

#include "sim/check/excuses.h"
#include "sim/check/stored_log.h"
#include "sim/check/write.h"

namespace paceline::sim {

// All that clients sent to one topic and were told about it, kept outside every node. Each call
// that returns an error has found a broken promise. A topic created again gets a new history.
class TopicHistory {
 public:
  TopicHistory(std::string topic, Excuses excuses);

  Excuses& excuses() { return excuses_; }

  WriterId add_writer() { return WriterId{writers_++}; }
  WriteId add_write(const Write& write);

  Result<> on_delivery(WriteId id, Fate fate, std::optional<Offset> offset);
  Result<> on_consumed(std::int32_t partition, Offset offset, LeaderEpoch epoch,
                       std::string_view value);

  // The greatest offset of a committed record that nothing excuses the loss of.
  std::optional<Offset> last_promised(std::int32_t partition) const;

  // For when the cluster has healed, and all its replicas agree on `log`.
  Result<> check_final_log(std::int32_t partition, const LogContents& log);

  std::uint64_t writes_acknowledged() const { return writes_acknowledged_; }
  std::uint64_t losses_excused() const { return losses_excused_; }

 private:
  // A client was told, by an acknowledgement with acks=all or by a fetch, that a write is
  // committed at some offset.
  struct Commitment {
    WriteId write;
    std::string_view witness;
    std::optional<LeaderEpoch> epoch;  // Of its batch. No checksum covers it, so it is compared.
  };
  struct Partition {
    std::map<Offset, Commitment> committed;
    std::map<WriterId, std::pair<WriteId, Offset>> last_acknowledged;
    std::optional<std::pair<Offset, WriteId>> last_promised;
  };

  Result<WriteId> identify(std::int32_t partition, Offset offset, std::string_view value) const;
  Result<> commit(Offset offset, Commitment commitment);
  Result<> check_acknowledged_in_order(WriteId id, Offset offset);
  Result<> check_epoch(Offset offset, const Commitment& commitment, LeaderEpoch epoch) const;
  Result<> check_nothing_lost(std::int32_t partition, const LogContents& log,
                              const std::vector<WriteId>& stored);
  Result<> check_once_and_in_order(std::int32_t partition, Offset start,
                                   const std::vector<WriteId>& stored) const;

  const Write& write_of(WriteId id) const { return writes_.at(static_cast<std::size_t>(id)); }
  bool may_be_lost(WriteId id) const;
  bool is_deduplicated(WriteId id) const {
    return write_of(id).idempotent && !excuses_.forgets_producers;
  }
  std::string describe(WriteId id) const;
  std::string place(std::int32_t partition, Offset offset) const;

  std::string topic_;
  Excuses excuses_;
  std::vector<Write> writes_;
  std::map<std::int32_t, Partition> partitions_;
  std::map<WriteId, Offset> committed_at_;
  std::int32_t writers_ = 0;
  std::uint64_t writes_acknowledged_ = 0;
  std::uint64_t losses_excused_ = 0;
};

}  // namespace paceline::sim
