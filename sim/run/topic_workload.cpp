#include "sim/run/topic_workload.h"

#include <algorithm>
#include "base/ranges.h"
#include "base/text.h"
#include "metadata/operation.h"

namespace paceline::sim {
namespace {

// For a broker's shards to get the metadata that its control loop has.
constexpr Duration shard_delay = 1s;

}  // namespace

TopicWorkload::TopicWorkload(Stage& stage, Cluster& cluster, Admin& admin, const TopicPlan& plan)
    : stage_(stage), cluster_(cluster), admin_(admin), plan_(plan), lowest_min_isr_(plan.min_isr) {}

void TopicWorkload::observe() {
  if (state_ == State::absent) return;
  if (excuses_losses(stage_.plan.hazard)) update_excuses();
  stage_.timeline.require(watch_->check());
  stage_.timeline.require(check_reports_of_damage());
}

// A false alarm mends itself, but it moves leaders, and has an operator replace a sound disk.
Result<> TopicWorkload::check_reports_of_damage() const {
  const Topic* topic = cluster_.metadata().find_topic(plan_.name);
  for (std::int32_t index = 0; topic != nullptr && index < plan_.partitions; ++index) {
    for (const NodeId id : cluster_.metadata().partition(*topic, index).damaged) {
      if (!cluster_.node(id).has_had_a_bad_disk())
        return failure("node {} reports damage to {}-{} on a sound disk", id, plan_.name, index);
    }
  }
  return {};
}

// Under any other hazard the faults are limited so that nothing may be lost.
void TopicWorkload::update_excuses() {
  Excuses& excuses = histories_.back().excuses();
  for (const SimNode& node : cluster_.nodes()) {
    const SimNode::Losses& losses = node.losses();
    if (losses.cache >= history_began_) excuses.last_cache_loss[node.plan().id] = *losses.cache;
    if (losses.logs >= history_began_) excuses.last_wipe[node.plan().id] = *losses.logs;
  }
}

std::optional<Offset> TopicWorkload::last_promised(PartitionId partition) const {
  if (histories_.empty() || partition.topic != id_) return std::nullopt;
  return histories_.back().last_promised(partition.index);
}

void TopicWorkload::advance() {
  one_shot_writers_.remove_if([](const TopicWriter& writer) { return writer.is_idle(); });
  if (state_ == State::absent) return await_topic();
  const bool exists = cluster_.metadata().find_topic(id_) != nullptr;
  if (state_ != State::deleting) {
    if (!exists) stage_.timeline.require(failure("{} vanished", plan_.name));
  } else if (exists) {
    admin_.delete_topic(plan_.name, id_);
  } else {
    stop_clients();
    agreed_since_.reset();
    state_ = State::absent;
  }
}

void TopicWorkload::await_topic() {
  const Topic* topic = cluster_.metadata().find_topic(plan_.name);
  if (topic == nullptr) return admin_.create_topic(plan_);
  // A client knows a topic by name, so a broker that missed the deletion could rightly lead it to
  // the old topic, which has another history.
  if (!histories_.empty()) {
    if (!cluster_.brokers_agree_on(*topic)) return agreed_since_.reset();
    if (!agreed_since_) agreed_since_ = stage_.world.now();
    if (stage_.world.now() < *agreed_since_ + shard_delay) return;
  }
  begin_history(*topic);
  start_clients();
}

void TopicWorkload::begin_history(const Topic& topic) {
  Excuses excuses{.unclean_election = plan_.unclean_election || forced_topics_.contains(topic.id),
                  .retention = plan_.retention_bytes.has_value(),
                  .flushes_every_write = plan_.flushes_every_write,
                  .forgets_producers = stage_.plan.forgets_producers,
                  .min_isr = static_cast<std::size_t>(lowest_min_isr_)};
  for (std::int32_t index = 0; index < plan_.partitions; ++index) {
    excuses.replicas.push_back(
        united(cluster_.metadata().partition(topic, index).replicas, move_targets_[index]));
  }
  histories_.emplace_back(plan_.name, std::move(excuses));
  history_began_ = stage_.world.now();
  watch_.emplace(stage_, cluster_, histories_.back(), topic.id, plan_);
  id_ = topic.id;
  state_ = State::serving;
}

void TopicWorkload::start_clients() {
  stage_.timeline.note("start the clients of {}", plan_.name);
  for (const WriterPlan& writer : plan_.writers) {
    writers_.emplace_back(stage_, plan_, writer, histories_.back()).keep_writing();
  }
  for (const ReaderPlan& reader : plan_.readers) {
    const LogEdge start = stage_.world.random().one_in(2) ? LogEdge::earliest : LogEdge::latest;
    readers_.emplace_back(stage_, plan_, reader, histories_.back(), start);
  }
}

void TopicWorkload::stop_clients() {
  writers_.clear();
  one_shot_writers_.clear();
  readers_.clear();
}

void TopicWorkload::recreate() {
  if (state_ == State::serving) state_ = State::deleting;
}

void TopicWorkload::restart_clients() {
  if (state_ != State::serving) return;
  stop_clients();
  start_clients();
}

void TopicWorkload::change_min_isr() {
  if (state_ != State::serving) return;
  const auto min_isr = stage_.world.random().between<std::int32_t>(plan_.lowest_min_isr,
                                                                   plan_.replication_factor + 1);
  lowest_min_isr_ = std::min(lowest_min_isr_, min_isr);
  histories_.back().excuses().min_isr = static_cast<std::size_t>(lowest_min_isr_);
  admin_.set_min_isr(plan_.name, min_isr);
}

void TopicWorkload::expect_move(std::int32_t partition, const std::vector<NodeId>& target) {
  move_targets_[partition] = united(move_targets_[partition], target);
  // No min ISR is above the number of replicas, be that the one before the move or after it.
  lowest_min_isr_ = std::min({lowest_min_isr_, std::int32_t{plan_.replication_factor},
                              static_cast<std::int32_t>(target.size())});
  if (histories_.empty()) return;
  Excuses& excuses = histories_.back().excuses();
  excuses.min_isr = static_cast<std::size_t>(lowest_min_isr_);
  std::vector<NodeId>& holders = excuses.replicas.at(static_cast<std::size_t>(partition));
  holders = united(holders, target);
}

void TopicWorkload::expect_forced_election(PartitionId partition) {
  forced_topics_.insert(partition.topic);
  if (partition.topic == id_) histories_.back().excuses().unclean_election = true;
}

// Only where retention may take the records anyway.
void TopicWorkload::delete_records() {
  if (state_ != State::serving || !plan_.retention_bytes) return;
  const std::int32_t partition = stage_.world.random().between(0, plan_.partitions - 1);
  admin_.delete_records(plan_.name, partition,
                        histories_.back().last_promised(partition).value_or(Offset{-1}));
}

void TopicWorkload::read_from_start() {
  if (state_ != State::serving) return;
  readers_.pop_front();
  readers_.emplace_back(stage_, plan_, plan_.readers.front(), histories_.back(), LogEdge::earliest);
}

void TopicWorkload::flood_with_producers() {
  if (state_ != State::serving || !one_shot_writers_.empty()) return;
  Random& random = stage_.world.random();
  const std::size_t count = random.between<std::size_t>(5, 30);
  stage_.timeline.note("{} new producers write once each to {}", count, plan_.name);
  while (one_shot_writers_.size() < count) {
    one_shot_writers_.emplace_back(stage_, plan_, plan_.writers.front(), histories_.back())
        .write_to(random.between(0, plan_.partitions - 1));
  }
}

Result<> TopicWorkload::settle() {
  if (state_ == State::audited) return {};
  const Topic* topic = cluster_.metadata().find_topic(id_);
  if (state_ != State::serving || topic == nullptr) return failure("{} is not ready", plan_.name);
  for (TopicWriter& writer : writers_) writer.stop_writing();
  if (!final_writer_) {
    const std::string& host = stage_.plan.client_hosts.front();
    final_writer_.emplace(stage_, plan_, WriterPlan{host}, histories_.back());
    final_reader_.emplace(stage_, plan_, ReaderPlan{host, final_read_options}, histories_.back(),
                          LogEdge::earliest);
  }
  for (std::int32_t index = 0; index < plan_.partitions; ++index) {
    TRY(await_progress(cluster_.metadata().partition(*topic, index)));
  }
  if (!one_shot_writers_.empty() || !std::ranges::all_of(writers_, &TopicWriter::is_idle)) {
    return failure("a writer to {} still waits for an answer", plan_.name);
  }
  if (running_operation(cluster_.metadata()) != nullptr)
    return failure("an operation may yet move {}", plan_.name);
  return audit(*topic);
}

Result<> TopicWorkload::await_progress(const PartitionRecord& partition) {
  const std::string name = cluster_.metadata().name_of(partition.id);
  if (partition.isr.size() < partition.replicas.size() || is_being_reassigned(partition)) {
    return failure("the ISR of {} is [{}] of [{}]", name, join(partition.isr),
                   join(partition.replicas));
  }
  const auto offset = final_writer_->last_acknowledged(partition.id.index);
  if (!offset) {
    if (final_writer_->is_idle()) final_writer_->write_to(partition.id.index);
    return failure("{} acknowledges no write", name);
  }
  if (!final_reader_->has_read(partition.id.index, *offset)) {
    return failure("a new consumer of {} does not get to offset {}", name, *offset);
  }
  return {};
}

// Replicas may differ for a moment, while a last write with acks=0 or 1 is being copied, and
// until the scrub has found the last of the rot.
Result<> TopicWorkload::audit(const Topic& topic) {
  std::vector<LogContents> logs;
  for (std::int32_t index = 0; index < plan_.partitions; ++index) {
    auto log = cluster_.read_partition(cluster_.metadata().partition(topic, index));
    if (!log) return failure("{}-{}: {}", plan_.name, index, log.error().message);
    logs.push_back(std::move(*log));
  }
  for (std::int32_t index = 0; const LogContents& log : logs) {
    stage_.timeline.require(histories_.back().check_final_log(index++, log));
  }
  state_ = State::audited;
  return {};
}

std::uint64_t TopicWorkload::writes_acknowledged() const {
  std::uint64_t total = 0;
  for (const TopicHistory& history : histories_) total += history.writes_acknowledged();
  return total;
}

std::uint64_t TopicWorkload::losses_excused() const {
  std::uint64_t total = 0;
  for (const TopicHistory& history : histories_) total += history.losses_excused();
  return total;
}

}  // namespace paceline::sim
