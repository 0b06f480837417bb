#include "cli/move_replicas.h"

#include "admin/wording.h"
#include "base/text.h"
#include "cli/follow_operation.h"
#include "cli/text_table.h"
#include "controller/balancing.h"
#include "metadata/operation.h"
#include "metadata/operator_calls.h"

namespace paceline {
namespace {

Result<std::vector<PlannedMove>> make_plan(const ClusterStatus& status,
                                           const MoveOptions& options) {
  const Image& image = status.image;
  PartitionSizes sizes;
  image.for_each_partition([&](const PartitionRecord& record) {
    sizes[record.id] = status.size_of(record).value_or(0);
  });
  RebalanceScope scope{.least_replication_factor =
                           static_cast<std::size_t>(options.replication_factor.value_or(0))};
  if (options.topic) scope.topic = TRY(existing_topic(image, *options.topic))->id;
  auto plan = options.broker ? plan_decommission(image, sizes, NodeId{*options.broker})
                             : plan_rebalance(image, sizes, scope);
  if (!plan) return failure("{}", plan.error().message);
  return std::move(*plan);
}

std::int64_t bytes_to_copy(const std::vector<PlannedMove>& moves) {
  std::int64_t bytes = 0;
  for (const PlannedMove& move : moves) bytes += move.bytes;
  return bytes;
}

Json plan_report(const Image& image, const std::vector<PlannedMove>& moves, bool has_started) {
  Json list = Json::array();
  for (const PlannedMove& move : moves) {
    list.push_back({{"topic", image.find_topic(move.partition.topic)->name},
                    {"partition", move.partition.index},
                    {"from", move.from},
                    {"to", move.to},
                    {"bytes", move.bytes}});
  }
  return {{"state", has_started ? "running" : "planned"},
          {"moves", moves.size()},
          {"bytes", bytes_to_copy(moves)},
          {"plan", std::move(list)}};
}

std::string plan_table(const Image& image, const std::vector<PlannedMove>& moves) {
  TextTable table({{"PARTITION", 10}, {"FROM", 9}, {"TO", 9}, {"COPIES", 0}});
  for (const PlannedMove& move : moves)
    table.add({image.name_of(move.partition), join(move.from), join(move.to),
               bytes_in_words(move.bytes)});
  return table.empty() ? "" : table.text() + "\n";
}

}  // namespace

Result<int> run_command(EpollLoop& loop, const MoveOptions& options) {
  const auto session = TRY(OperatorSession::open(loop, options));
  const ClusterStatus status = TRY(session->current_survey({.question = {.all_replicas = true}}));
  if (running_operation(status.image) != nullptr)
    return failure(
        "a rebalance or decommission is running; `paceline cluster wait` follows it, and `paceline "
        "cluster cancel` ends it");
  const std::vector<PlannedMove> moves = TRY(make_plan(status, options));
  const std::string size = fmt::format("{}, copying {}", counted(std::ssize(moves), "move"),
                                       bytes_in_words(bytes_to_copy(moves)));
  if (options.dry_run || (moves.empty() && !options.broker)) {
    session->say(options.dry_run ? fmt::format("{}The plan has {}. Nothing was changed.\n",
                                               plan_table(status.image, moves), size)
                                 : "The cluster is balanced already.\n");
    session->report(plan_report(status.image, moves, false));
    return 0;
  }

  // By a broker's clock, since the nodes reckon the time left from it.
  OperationRecord operation{.kind = OperationKind::rebalance,
                            .started_at = status.answers.begin()->second.time,
                            .most_at_once = options.at_once.value_or(8),
                            .bytes_per_second = options.throttle.value_or(0)};
  if (options.broker) {
    operation.kind = OperationKind::decommission;
    operation.broker = NodeId{*options.broker};
  }
  TRY(session->tell_controller(StartOperationRequest{operation, moves}));
  session->say(fmt::format(
      "Started {}. It goes on without this command; `paceline cluster cancel` ends it.\n", size));
  if (!options.no_wait) return follow_operation(*session, operation.started_at);
  session->report(plan_report(status.image, moves, true));
  return 0;
}

}  // namespace paceline
