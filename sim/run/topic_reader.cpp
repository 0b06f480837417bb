#include "sim/run/topic_reader.h"

namespace paceline::sim {

TopicReader::TopicReader(Stage& stage, const TopicPlan& topic, const ReaderPlan& plan,
                         TopicHistory& history, LogEdge start)
    : stage_(stage),
      topic_(topic),
      history_(history),
      client_(stage, plan.host),
      consumer_(client_.cluster, topic.name, *this, plan.options) {
  for (std::int32_t partition = 0; partition < topic.partitions; ++partition) {
    consumer_.assign(partition, start);
    if (start == LogEdge::earliest && !topic.retention_bytes) next_expected_[partition] = Offset{0};
  }
}

void TopicReader::on_record(const ConsumedRecord& record) {
  Offset& expected = next_expected_.try_emplace(record.partition, record.offset).first->second;
  if (record.offset != expected) {
    stage_.timeline.require(failure("a consumer of {}-{} got offset {} where {} was due",
                                    topic_.name, record.partition, record.offset, expected));
  }
  expected = successor(record.offset);
  stage_.timeline.require(history_.on_consumed(record.partition, record.offset, record.leader_epoch,
                                               as_text(record.value.value_or(ByteView{}))));
}

// The consumer checks every batch, and reports a damaged one here. Nothing excuses that.
void TopicReader::on_partition_error(std::int32_t partition, const Refusal& error) {
  const std::string report =
      fmt::format("a consumer of {}-{} got {}", topic_.name, partition, error.message);
  const Excuses& excuses = history_.excuses();
  if (error.code != ErrorCode::offset_out_of_range ||
      !(excuses.retention || excuses.allow_any_loss(partition))) {
    return stage_.timeline.require(failure("{}", report));
  }
  stage_.timeline.add(client_.process.host().name(), report);
  next_expected_.erase(partition);
  consumer_.assign(partition, LogEdge::earliest);
}

}  // namespace paceline::sim
