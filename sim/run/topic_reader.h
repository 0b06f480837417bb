#pragma once

#include "client/consumer.h"
#include "sim/check/topic_history.h"
#include "sim/run/client_process.h"

namespace paceline::sim {

// A real consumer of every partition, which tells the history what it sees.
class TopicReader final : private ConsumerHandler {
 public:
  TopicReader(Stage& stage, const TopicPlan& topic, const ReaderPlan& plan, TopicHistory& history,
              LogEdge start);

  bool has_read(std::int32_t partition, Offset offset) const {
    return consumer_.position(partition) > offset;
  }

 private:
  void on_record(const ConsumedRecord& record) override;
  void on_partition_error(std::int32_t partition, const Refusal& error) override;

  Stage& stage_;
  const TopicPlan& topic_;
  TopicHistory& history_;
  ClientProcess client_;
  Consumer consumer_;
  std::map<std::int32_t, Offset> next_expected_;
};

}  // namespace paceline::sim
