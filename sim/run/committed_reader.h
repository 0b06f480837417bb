#pragma once

#include <map>

#include "client/consumer.h"
#include "sim/check/transaction_history.h"
#include "sim/run/client_process.h"

namespace paceline::sim {

// A read_committed consumer of a whole topic, which tells the history what it sees.
class CommittedReader final : private ConsumerHandler {
 public:
  CommittedReader(Stage& stage, const TopicPlan& topic, TransactionHistory& history,
                  const ReaderPlan& plan, LogEdge start);

  const TopicPlan& topic() const { return topic_; }
  bool has_read(std::int32_t partition, Offset offset) const {
    return consumer_.position(partition) > offset;
  }
  // That it has skipped nothing which the history knows to be committed.
  Result<> audit();

 private:
  void on_record(const ConsumedRecord& record) override;
  void on_partition_error(std::int32_t partition, const Refusal& error) override;

  Stage& stage_;
  const TopicPlan& topic_;
  TransactionHistory& history_;
  LogEdge start_;
  ClientProcess client_;
  Consumer consumer_;
  std::map<std::int32_t, TransactionalLog> logs_;
};

}  // namespace paceline::sim
