#include "admin/stop_check.h"

#include "admin/wording.h"
#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

std::optional<std::string> quorum_objection_to(const ClusterStatus& status,
                                               const std::vector<NodeId>& live_voters,
                                               const std::vector<NodeId>& nodes) {
  if (!status.quorum) return "no controller is active, so no leader could be replaced";
  const auto& voters = status.quorum->voters;
  const std::size_t majority = voters.size() / 2 + 1;
  const std::size_t left = without(live_voters, nodes).size();
  if (left >= majority) return std::nullopt;
  return fmt::format("{} of {} controllers would be left, and {} must be", left, voters.size(),
                     majority);
}

// Why a member of the ISR may soon leave it, or is holding up its writes already.
std::optional<std::string> doubt_about(const ClusterStatus& status, const PartitionRecord& record,
                                       NodeId id) {
  constexpr std::int64_t most_lag_ms = 3000;
  if (!status.image.is_active(id)) return "is down or stopping";
  if (!status.answers.contains(id)) return "does not answer";
  if (status.image.find_broker(id)->health == BrokerHealth::stalled) return "has stalled";
  const ReplicaStatus* leader = status.leader(record.id);
  if (leader == nullptr) return std::nullopt;
  const auto follower = std::ranges::find(leader->followers, id, &ReplicaStatus::Follower::id);
  if (follower == leader->followers.end() || follower->lag_ms <= most_lag_ms) return std::nullopt;
  return fmt::format("is {} behind", millis_in_words(follower->lag_ms));
}

std::optional<StopVerdict::Blocker> objection_of(const ClusterStatus& status,
                                                 const PartitionRecord& record,
                                                 const std::vector<NodeId>& nodes) {
  // A replica that is catching up counts too, since the partition may be waiting for it.
  const auto is_needed = [&](NodeId id) {
    return contains(record.replicas, id) && status.image.is_online(id);
  };
  if (std::ranges::none_of(nodes, is_needed)) return std::nullopt;

  std::vector<NodeId> left;
  std::string doubts;
  for (const NodeId id : without(record.isr, nodes)) {
    if (const auto doubt = doubt_about(status, record, id)) {
      doubts += fmt::format("; broker {} {}", id, *doubt);
    } else {
      left.push_back(id);
    }
  }
  std::string reason;
  if (left.empty()) {
    reason = record.leader ? "would go offline" : "is offline";
  } else if (std::ssize(left) < record.min_isr) {
    reason = fmt::format("would have {} in sync, and min ISR is {}", left.size(), record.min_isr);
  } else if (without(left, record.damaged).empty()) {
    reason = "would have only damaged replicas in sync";
  } else {
    return std::nullopt;
  }
  return StopVerdict::Blocker{&record, std::move(left), reason + doubts};
}

}  // namespace

Result<StopVerdict> check_stop(const ClusterStatus& status, const std::vector<NodeId>& live_voters,
                               const std::vector<NodeId>& nodes) {
  TRY(check_current(status));
  for (const NodeId id : nodes) {
    if (status.quorum && status.image.find_broker(id) == nullptr &&
        std::ranges::count(status.quorum->voters, id, &QuorumMember::id) == 0)
      return failure("node {} is neither a broker nor a controller of this cluster", id);
  }
  StopVerdict verdict{quorum_objection_to(status, live_voters, nodes)};
  for (const PartitionRecord* record : partitions_by_name(status.image)) {
    if (auto blocker = objection_of(status, *record, nodes))
      verdict.partitions.push_back(std::move(*blocker));
  }
  return verdict;
}

}  // namespace paceline
