#pragma once

#include "client/consumer.h"
#include "client/producer.h"
#include "sim/check/keyed_history.h"
#include "sim/run/admin.h"
#include "sim/run/cluster.h"

namespace paceline::sim {

// Writes and deletes keys in a compacted topic, and in the end checks every replica and a consumer.
class KeyedWorkload final : private ConsumerHandler {
 public:
  KeyedWorkload(Stage& stage, Cluster& cluster, Admin& admin, const TopicPlan& plan);

  void advance();

  // As TopicWorkload's.
  Result<> settle();

 private:
  void write_burst();
  void write(std::int32_t partition, KeyedRecord record);
  Result<> audit(const PartitionRecord& partition);
  void on_record(const ConsumedRecord& record) override;
  void on_partition_error(std::int32_t partition, const Refusal& error) override;

  Stage& stage_;
  Cluster& cluster_;
  Admin& admin_;
  const TopicPlan& plan_;
  ClientProcess client_;
  std::optional<Producer> producer_;
  std::optional<Consumer> final_reader_;
  std::map<std::int32_t, KeyedHistory> histories_;
  std::map<std::int32_t, KeyedLog> read_;
  std::map<std::int32_t, Offset> last_writes_;  // Made after healing.
  std::int64_t writes_ = 0;
  bool is_audited_ = false;
  Timer next_burst_;
};

}  // namespace paceline::sim
