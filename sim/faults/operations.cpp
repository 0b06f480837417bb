#include "sim/faults/operations.h"

#include "metadata/operation.h"
#include "sim/run/choose.h"

namespace paceline::sim {
namespace {

// Producers can outrun it, so such an operation may never end.
constexpr std::int64_t crawling_rate = 20'000;

}  // namespace

std::optional<NodeId> Operations::any_broker() {
  std::vector<NodeId> brokers;
  context_.cluster.metadata().for_each_broker(
      [&](const BrokerRecord& broker) { brokers.push_back(broker.description.id); });
  return brokers.empty() ? std::nullopt : std::optional{any_in(random_, brokers)};
}

// Made up, so that even a balanced cluster has something to move.
PartitionSizes Operations::any_sizes() {
  PartitionSizes sizes;
  context_.cluster.metadata().for_each_partition([&](const PartitionRecord& record) {
    sizes[record.id] = std::int64_t{1} << random_.between(20, 26);
  });
  return sizes;
}

void Operations::drain() {
  const auto broker = any_broker();
  if (!broker) return;
  admin_.set_drained(*broker, true);
  if (random_.one_in(4)) return;
  context_.after(context_.draw_outage(), [this, id = *broker] { admin_.set_drained(id, false); });
}

void Operations::rebalance() {
  const Image& metadata = context_.cluster.metadata();
  RebalanceScope scope;
  const Topic* topic = metadata.find_topic(any_in(random_, context_.topics).plan().name);
  if (topic != nullptr && random_.one_in(3))
    scope = {topic->id, random_.between<std::size_t>(1, 3)};
  auto moves = plan_rebalance(metadata, any_sizes(), scope);
  if (!moves) return context_.stage.timeline.note("no rebalance: {}", moves.error().message);
  start({.kind = OperationKind::rebalance}, std::move(*moves));
}

void Operations::decommission() {
  const auto broker = any_broker();
  if (!broker) return;
  auto moves = plan_decommission(context_.cluster.metadata(), any_sizes(), *broker);
  if (!moves) return context_.stage.timeline.note("no decommission: {}", moves.error().message);
  SimNode& node = context_.cluster.node(*broker);
  node.may_be_unregistered = true;
  start({.kind = OperationKind::decommission, .broker = broker}, std::move(*moves));

  const auto is_empty = [&cluster = context_.cluster, id = *broker] {
    return cluster.metadata().is_retiring(id) && running_operation(cluster.metadata()) == nullptr;
  };
  context_.when(is_empty, [this, &node, id = *broker] {
    if (!random_.one_in(3)) return nodes_.terminate(node);
    context_.after(context_.draw_outage(), [this, id] { admin_.set_drained(id, false); });
  });
}

void Operations::start(OperationRecord operation, std::vector<PlannedMove> moves) {
  operation.started_at = Timestamp{to_millis(context_.stage.world.elapsed())};
  operation.most_at_once = one_of(random_, {1, 1, 2, 100});
  operation.bytes_per_second = one_of<std::int64_t>(random_, {0, 0, crawling_rate, 2'000'000});
  // A faulty plan, which the controller must refuse.
  if (!moves.empty() && random_.one_in(12)) moves.back().to.pop_back();
  const Image& metadata = context_.cluster.metadata();
  for (const PlannedMove& move : moves) {
    for (TopicWorkload& topic : context_.topics) {
      if (topic.plan().name == metadata.find_topic(move.partition.topic)->name)
        topic.expect_move(move.partition.index, united(move.to, move.from));
    }
  }
  admin_.start_operation({operation, std::move(moves)});

  // Most are over too soon for a cancellation or a failover to meet them by chance.
  const auto is_running = [&metadata] { return running_operation(metadata) != nullptr; };
  context_.when(is_running, [this, &metadata] {
    if (random_.one_in(3)) admin_.cancel_operation(*running_operation(metadata));
    if (random_.one_in(4)) nodes_.crash_soon(*context_.active_controller(), Crash::kill);
  });
}

std::optional<ForceElectionRequest> Operations::any_forced_election() {
  const Image& metadata = context_.cluster.metadata();
  std::vector<ForceElectionRequest> choices;
  metadata.for_each_partition([&](const PartitionRecord& record) {
    for (const NodeId id : record.replicas) {
      if (!record.leader && metadata.is_active(id))
        choices.push_back({record.id, record.leader_epoch, id});
    }
  });
  return choices.empty() ? std::nullopt : std::optional{any_in(random_, choices)};
}

void Operations::force_election() {
  if (!excuses_losses(context_.stage.plan.hazard)) return;
  context_.when([this] { return any_forced_election().has_value(); },
                [this] {
                  const ForceElectionRequest request = any_forced_election().value();
                  for (TopicWorkload& topic : context_.topics)
                    topic.expect_forced_election(request.partition);
                  admin_.force_election(context_.cluster.metadata().name_of(request.partition),
                                        request);
                });
}

void Operations::wind_down() {
  const Image& metadata = context_.cluster.metadata();
  if (const OperationRecord* operation = running_operation(metadata)) {
    if (operation->bytes_per_second == crawling_rate) admin_.cancel_operation(*operation);
    return;
  }
  // A topic that is to be created again may need every broker.
  for (const NodeId id : metadata.cluster().retiring) admin_.set_drained(id, false);
}

}  // namespace paceline::sim
