#include "admin/progress.h"

#include "admin/wording.h"
#include "base/ranges.h"
#include "metadata/operation.h"
#include "metadata/replica_condition.h"

namespace paceline {
namespace {

std::optional<std::string> hindrance_to(const ClusterStatus& status, const PartitionRecord& record,
                                        NodeId id) {
  const Image& image = status.image;
  if (!image.is_active(id)) return fmt::format("broker {} is down", id);
  if (image.find_broker(id)->health == BrokerHealth::stalled)
    return fmt::format("broker {} has stalled", id);
  if (contains(record.full, id)) return fmt::format("broker {}'s disk is full", id);
  if (contains(record.offline, id))
    return fmt::format("broker {}'s log or its directory has failed", id);
  if (!status.answers.contains(id)) return fmt::format("broker {} does not answer", id);
  return std::nullopt;
}

std::optional<std::string> why_stuck(const ClusterStatus& status, const PartitionRecord& record) {
  if (!status.has_controller()) return "no controller is active";
  if (!record.leader) return "the partition has no leader to copy from";
  const std::vector<NodeId> copying = without(record.adding, record.isr);
  for (const NodeId id : copying) {
    if (auto reason = hindrance_to(status, record, id)) return reason;
  }
  if (!copying.empty()) return std::nullopt;
  // The copies are made, so it waits for enough of the replicas that stay.
  for (const NodeId id : without(without(record.replicas, record.removing), record.isr)) {
    if (const auto reason = hindrance_to(status, record, id))
      return *reason + ", and the move would leave fewer than min ISR replicas in sync";
  }
  if (!record.damaged.empty())
    return fmt::format("broker {}'s log awaits repair", record.damaged.front());
  return std::nullopt;
}

// As a share of the leader's log today, which may have outgrown the plan.
std::int64_t bytes_copied(const ClusterStatus& status, const PartitionRecord& record,
                          const PlannedMove& move) {
  const std::int64_t whole = status.size_of(record).value_or(0) * std::ssize(record.adding);
  std::int64_t copied = 0;
  for (const NodeId id : record.adding) {
    if (const ReplicaStatus* log = status.replica(record.id, id)) copied += log->bytes;
  }
  if (whole == 0) return 0;
  return static_cast<std::int64_t>(static_cast<double>(move.bytes) * static_cast<double>(copied) /
                                   static_cast<double>(whole));
}

std::optional<std::int64_t> estimate_seconds_left(const OperationProgress& progress,
                                                  Timestamp now) {
  const OperationRecord& operation = progress.operation;
  if (operation.state != OperationState::running || !progress.stuck.empty() ||
      progress.bytes_done == 0 || !older_than(operation.started_at, now, 0))
    return std::nullopt;
  const double seconds =
      (static_cast<double>(raw(now)) - static_cast<double>(raw(operation.started_at))) / 1000;
  double rate = static_cast<double>(progress.bytes_done) / seconds;
  if (operation.bytes_per_second > 0)
    rate = std::min(rate, static_cast<double>(operation.bytes_per_second));
  constexpr double a_year = 365.0 * 24 * 3600;
  return static_cast<std::int64_t>(
      std::min(static_cast<double>(progress.bytes - progress.bytes_done) / rate + 1, a_year));
}

}  // namespace

std::string_view name_of(OperationKind kind) {
  return kind == OperationKind::decommission ? "decommission" : "rebalance";
}

std::string_view name_of(OperationState state) {
  if (state == OperationState::running) return "running";
  return state == OperationState::finished ? "finished" : "cancelled";
}

std::string moves_in_words(const OperationProgress& progress) {
  const std::string text =
      fmt::format("{} of {}", progress.moves_done, counted(progress.moves, "move"));
  return progress.moves_skipped == 0 ? text
                                     : fmt::format("{} ({} skipped)", text, progress.moves_skipped);
}

std::optional<OperationProgress> progress_of(const ClusterStatus& status) {
  const Image& image = status.image;
  if (!image.cluster().operation) return std::nullopt;
  OperationProgress progress{*image.cluster().operation};
  const OperationRecord& operation = progress.operation;
  for (const PlannedMove& move : image.planned_moves()) {
    const std::int64_t index = progress.moves++;
    progress.bytes += move.bytes;
    if (index >= operation.begun) continue;
    const PartitionRecord* record = image.find_partition(move.partition);
    if (operation.state != OperationState::finished && is_under_way(image, move)) {
      progress.bytes_done += bytes_copied(status, *record, move);
      if (auto reason = why_stuck(status, *record))
        progress.stuck.push_back({move.partition, std::move(*reason)});
    } else if (record != nullptr && record->replicas == move.to) {
      ++progress.moves_done;
      progress.bytes_done += move.bytes;
    } else if (operation.state != OperationState::cancelled || index < operation.settled) {
      // The later ones of a cancelled operation may have been taken back instead.
      ++progress.moves_skipped;
      progress.bytes -= move.bytes;
    }
  }
  progress.seconds_left = estimate_seconds_left(progress, status.time);
  return progress;
}

Json progress_report(const Image& image, const OperationProgress& progress) {
  Json stuck = Json::array();
  for (const auto& [partition, reason] : progress.stuck)
    stuck.push_back({{"topic", image.find_topic(partition.topic)->name},
                     {"partition", partition.index},
                     {"reason", reason}});
  return {{"kind", name_of(progress.operation.kind)},
          {"broker", progress.operation.broker},
          {"state", name_of(progress.operation.state)},
          {"moves", progress.moves},
          {"moves_done", progress.moves_done},
          {"moves_skipped", progress.moves_skipped},
          {"bytes", progress.bytes},
          {"bytes_done", progress.bytes_done},
          {"seconds_left", progress.seconds_left},
          {"stuck", std::move(stuck)}};
}

}  // namespace paceline
