#include "sim/run/keyed_workload.h"

#include "base/ranges.h"
#include "metadata/operation.h"
#include "sim/check/write.h"

namespace paceline::sim {
namespace {

constexpr std::string_view closing_key = "end";

}  // namespace

KeyedWorkload::KeyedWorkload(Stage& stage, Cluster& cluster, Admin& admin, const TopicPlan& plan)
    : stage_(stage),
      cluster_(cluster),
      admin_(admin),
      plan_(plan),
      client_(stage, plan.writers.front().host),
      next_burst_(client_.loop, [this] { write_burst(); }) {}

void KeyedWorkload::advance() {
  if (producer_) return;
  if (cluster_.metadata().find_topic(plan_.name) == nullptr) return admin_.create_topic(plan_);
  producer_.emplace(client_.cluster, plan_.name, plan_.writers.front().options);
  next_burst_.arm({});
}

// The keys in use drift, so that most are left with a last value or a tombstone for good.
void KeyedWorkload::write_burst() {
  constexpr std::int64_t writes_per_new_key = 4;
  Random& random = stage_.world.random();
  const WriterPlan& writer = plan_.writers.front();
  const std::int32_t partition = random.between(0, plan_.partitions - 1);
  for (auto count = random.between(1, writer.largest_burst); count > 0; --count) {
    const std::int64_t newest = ++writes_ / writes_per_new_key;
    const std::int64_t age = random.between<std::int64_t>(0, random.one_in(4) ? newest : 5);
    KeyedRecord record{fmt::format("k{}", newest - age)};
    if (!random.one_in(4))
      record.value = value_of(WriteId{writes_}, random.below(writer.largest_padding));
    write(partition, std::move(record));
  }
  next_burst_.arm(random.duration({}, writer.longest_gap));
}

void KeyedWorkload::write(std::int32_t partition, KeyedRecord record) {
  const OutgoingRecord outgoing{
      partition, as_bytes(record.key),
      record.value ? std::optional{as_bytes(*record.value)} : std::nullopt};
  producer_->send(outgoing, [this, record](const Delivery& delivery) {
    KeyedHistory& history = histories_[delivery.partition];
    if (delivery.offset) history.on_acknowledged(*delivery.offset, record);
    if (delivery.offset && record.key == closing_key)
      last_writes_[delivery.partition] = *delivery.offset;
    if (delivery.fate == Fate::maybe_written || stage_.plan.forgets_producers)
      history.on_doubt(record);
  });
}

Result<> KeyedWorkload::settle() {
  if (is_audited_) return {};
  if (!producer_) return failure("{} is not ready", plan_.name);
  next_burst_.cancel();
  if (!producer_->is_idle())
    return failure("the writer to {} still waits for an answer", plan_.name);
  for (std::int32_t index = 0; index < plan_.partitions; ++index) {
    if (!last_writes_.contains(index)) write(index, {std::string{closing_key}, ""});
  }
  if (std::ssize(last_writes_) < plan_.partitions)
    return failure("{} acknowledges no write", plan_.name);
  if (!final_reader_) {
    final_reader_.emplace(client_.cluster, plan_.name, static_cast<ConsumerHandler&>(*this),
                          final_read_options);
    for (const auto& [index, offset] : last_writes_)
      final_reader_->assign(index, LogEdge::earliest);
  }
  if (running_operation(cluster_.metadata()) != nullptr)
    return failure("an operation may yet move {}", plan_.name);
  const Topic& topic = *cluster_.metadata().find_topic(plan_.name);
  for (const auto& [index, offset] : last_writes_) {
    if (!(final_reader_->position(index) > offset))
      return failure("a new consumer of {}-{} does not get to offset {}", plan_.name, index,
                     offset);
    TRY(audit(cluster_.metadata().partition(topic, index)));
  }
  is_audited_ = true;
  return {};
}

Result<> KeyedWorkload::audit(const PartitionRecord& partition) {
  const auto check = [&](std::string_view holder, const Result<KeyedLog>& log) {
    const Result<> sound =
        log ? histories_[partition.id.index].check(*log) : std::unexpected(log.error());
    if (sound || (log && excuses_losses(stage_.plan.hazard))) return;
    stage_.timeline.require(failure("{}, {}: {}", cluster_.metadata().name_of(partition.id), holder,
                                    sound.error().message));
  };
  for (const StoredLog& replica : TRY(cluster_.read_settled_replicas(partition)))
    check(fmt::format("on node {}", replica.node), records_of(replica));

  // A tombstone can go between two fetches, so a consumer must be quicker than delete.retention.ms.
  // This one need not be, and is not held to keys that are deleted.
  KeyedLog read = read_[partition.id.index];
  histories_[partition.id.index].add_tombstones_to(read);
  check("as a consumer read it", read);
  return {};
}

void KeyedWorkload::on_record(const ConsumedRecord& record) {
  KeyedRecord& entry = read_[record.partition][record.offset];
  entry.key = as_text(record.key.value_or(ByteView{}));
  if (record.value) entry.value = as_text(*record.value);
}

void KeyedWorkload::on_partition_error(std::int32_t partition, const Refusal& error) {
  stage_.timeline.require(
      failure("a consumer of {}-{} got {}", plan_.name, partition, error.message));
}

}  // namespace paceline::sim
