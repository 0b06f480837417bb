#include "sim/run/committed_reader.h"

namespace paceline::sim {
namespace {

ConsumerOptions reading_committed(ConsumerOptions options) {
  options.read_committed = true;
  return options;
}

}  // namespace

CommittedReader::CommittedReader(Stage& stage, const TopicPlan& topic, TransactionHistory& history,
                                 const ReaderPlan& plan, LogEdge start)
    : stage_(stage),
      topic_(topic),
      history_(history),
      start_(start),
      client_(stage, plan.host),
      consumer_(client_.cluster, topic.name, *this, reading_committed(plan.options)) {
  for (std::int32_t partition = 0; partition < topic.partitions; ++partition)
    consumer_.assign(partition, start);
}

void CommittedReader::on_record(const ConsumedRecord& record) {
  if (excuses_losses(stage_.plan.hazard)) return;
  const std::string_view value = as_text(record.value.value_or(ByteView{}));
  stage_.timeline.require(
      history_.on_consumed({topic_.name, record.partition}, record.offset, value));
  logs_[record.partition][record.offset] = value;
}

void CommittedReader::on_partition_error(std::int32_t partition, const Refusal& error) {
  if (error.code != ErrorCode::offset_out_of_range ||
      !(topic_.retention_bytes || excuses_losses(stage_.plan.hazard)))
    return stage_.timeline.require(
        failure("a consumer of {}-{} got {}", topic_.name, partition, error.message));
  logs_.erase(partition);
  consumer_.assign(partition, LogEdge::earliest);
}

Result<> CommittedReader::audit() {
  const bool has_all = start_ == LogEdge::earliest && !topic_.retention_bytes;
  const bool is_compacted = topic_.tuning.contains("cleanup.policy");
  for (std::int32_t index = 0; index < topic_.partitions; ++index) {
    const TransactionalLog& log = logs_[index];
    if (is_compacted && has_all) TRY(history_.check_last_of_each_key({topic_.name, index}, log));
    if (is_compacted || (log.empty() && !has_all)) continue;
    TRY(history_.check_complete({topic_.name, index}, log, has_all ? Offset{} : log.begin()->first,
                                consumer_.position(index).value_or(Offset{})));
  }
  return {};
}

}  // namespace paceline::sim
