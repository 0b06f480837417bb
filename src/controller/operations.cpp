#include "controller/operations.h"

#include <set>

#include "base/marks.h"
#include "controller/elections.h"
#include "controller/partition_change.h"
#include "controller/placement.h"
#include "controller/reassignments.h"
#include "metadata/operation.h"

namespace paceline {
namespace {

// Moves that only reorder replicas are over at once, and each restarts a partition's streams.
constexpr std::int32_t most_begun_in_one_draft = 500;

constexpr std::int64_t largest_move = std::int64_t{1} << 48;

bool may_begin(const Image& image, const PlannedMove& move) {
  const PartitionRecord* record = image.find_partition(move.partition);
  return record != nullptr && !is_being_reassigned(*record) && record->replicas == move.from &&
         check_replicas(image, move.to);
}

Refusable<> check_terms(const Image& image, const OperationRecord& operation) {
  constexpr ErrorCode code = ErrorCode::invalid_request;
  if (operation.kind != (operation.broker ? OperationKind::decommission : OperationKind::rebalance))
    return refuse(code, "An operation is a decommission of one broker, or a rebalance of none.");
  if (operation.broker && image.find_broker(*operation.broker) == nullptr)
    return refuse(ErrorCode::broker_id_not_registered, "Broker {} is not registered.",
                  *operation.broker);
  if (operation.most_at_once < 1) return refuse(code, "At least one move must run at a time.");
  if (operation.bytes_per_second < 0) return refuse(code, "The rate is negative.");
  return {};
}

Refusable<> check_move(const Image& image, const OperationRecord& operation,
                       const PlannedMove& move) {
  const auto refused = [&](std::string_view why) -> Refusable<> {
    return refuse(ErrorCode::invalid_request, "The move of {} {}.", image.name_of(move.partition),
                  why);
  };
  if (move.to.size() < move.from.size()) return refused("would lower its replication factor");
  if (move.bytes < 0 || move.bytes > largest_move) return refused("has an impossible size");
  if (operation.broker && contains(move.to, *operation.broker))
    return refused("names the broker that is to be decommissioned");
  return check_replicas(image, move.to);
}

Refusable<> check_plan(const Image& image, const StartOperationRequest& request) {
  const OperationRecord& operation = request.operation;
  TRY(check_terms(image, operation));
  std::set<PartitionId> moved;
  for (const PlannedMove& move : request.moves) {
    TRY(check_move(image, operation, move));
    if (!moved.insert(move.partition).second)
      return refuse(ErrorCode::invalid_request, "The plan moves {} twice.",
                    image.name_of(move.partition));
    if (!may_begin(image, move))
      return refuse(ErrorCode::reassignment_in_progress,
                    "{} has changed since the plan was made. Try again.",
                    image.name_of(move.partition));
  }
  Refusable<> complete;
  image.for_each_partition([&](const PartitionRecord& record) {
    if (complete && operation.broker && contains(record.replicas, *operation.broker) &&
        !moved.contains(record.id))
      complete =
          refuse(ErrorCode::reassignment_in_progress,
                 "The plan would leave {} on the broker. Try again.", image.name_of(record.id));
  });
  return complete;
}

void put_operation(Draft& draft, const OperationRecord& operation) {
  ClusterRecord cluster = draft.image().cluster();
  if (std::exchange(cluster.operation, operation) != operation) draft.put(cluster);
}

}  // namespace

Refusable<> carry_out(Draft& draft, const StartOperationRequest& request) {
  ClusterRecord cluster = draft.image().cluster();
  // A broker sends a call again to each new controller.
  if (cluster.operation && cluster.operation->started_at == request.operation.started_at &&
      draft.image().planned_moves() == request.moves)
    return {};
  if (running_operation(draft.image()) != nullptr)
    return refuse(ErrorCode::reassignment_in_progress,
                  "Another rebalance or decommission is running.");
  TRY(check_plan(draft.image(), request));

  OperationRecord& operation = cluster.operation.emplace(request.operation);
  operation.state = OperationState::running;
  operation.settled = operation.begun = 0;
  if (operation.broker) cluster.retiring = united(cluster.retiring, {*operation.broker});
  draft.put(request.moves);
  draft.put(cluster);
  advance_operation(draft);
  return {};
}

Refusable<> carry_out(Draft& draft, const CancelOperationRequest& request) {
  ClusterRecord cluster = draft.image().cluster();
  if (!cluster.operation || cluster.operation->started_at != request.started_at ||
      cluster.operation->state == OperationState::finished)
    return refuse(ErrorCode::no_reassignment_in_progress, "The operation is over.");
  OperationRecord& operation = *cluster.operation;
  if (std::exchange(operation.state, OperationState::cancelled) == OperationState::cancelled)
    return {};
  reached(Mark::operation_cancelled);
  if (operation.broker) std::erase(cluster.retiring, *operation.broker);
  draft.put(cluster);
  for (const PlannedMove* move : moves_under_way(draft.image(), operation)) {
    const PartitionRecord& record = *draft.image().find_partition(move->partition);
    // Then its new replica is needed, and the move goes on to its end.
    if (!check_cancellation(record)) continue;
    PartitionChange change(draft, record, ChangeCause::reassignment_cancelled);
    change.cancel_reassignment();
    if (std::ranges::is_permutation(change.next().replicas, move->from))
      change.reassign(move->from);
    change.commit();
  }
  return {};
}

void advance_operation(Draft& draft) {
  const Image& image = draft.image();
  if (running_operation(image) == nullptr) return;
  OperationRecord operation = *running_operation(image);
  const auto move_at = [&](std::int32_t index) -> const PlannedMove& {
    return image.planned_moves()[static_cast<std::size_t>(index)];
  };
  const auto count = static_cast<std::int32_t>(image.planned_moves().size());

  auto under_way = std::ssize(moves_under_way(image, operation));
  const std::int32_t limit = std::min(count, operation.begun + most_begun_in_one_draft);
  for (; operation.begun < limit && under_way < operation.most_at_once; ++operation.begun) {
    // Whatever somebody else has done to the partition since then stands.
    const PlannedMove& move = move_at(operation.begun);
    if (!may_begin(image, move)) continue;
    PartitionChange change(draft, *image.find_partition(move.partition),
                           ChangeCause::reassignment_started);
    change.reassign(move.to);
    change.commit();
    if (is_under_way(image, move)) ++under_way;
  }
  while (operation.settled < operation.begun && !is_under_way(image, move_at(operation.settled)))
    ++operation.settled;
  if (operation.settled == count) {
    reached(Mark::operation_finished);
    operation.state = OperationState::finished;
    return_to_preferred_leaders(draft);
  }
  put_operation(draft, operation);
}

}  // namespace paceline
