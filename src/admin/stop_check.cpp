#include "admin/stop_check.h"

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

std::optional<StopVerdict::Blocker> objection_of(const ClusterStatus& status,
                                                 const PartitionRecord& record,
                                                 const std::vector<NodeId>& nodes) {
  // A replica that is catching up counts too, since the partition may be waiting for it.
  const auto is_needed = [&](NodeId id) {
    return contains(record.replicas, id) && status.image.is_online(id);
  };
  if (std::ranges::none_of(nodes, is_needed)) return std::nullopt;

  // A broker that has just died or frozen is still in the ISR.
  std::vector<NodeId> left = without(record.isr, nodes);
  std::erase_if(
      left, [&](NodeId id) { return !status.answers.contains(id) || !status.image.is_active(id); });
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
  return StopVerdict::Blocker{&record, std::move(left), std::move(reason)};
}

}  // namespace

Result<StopVerdict> check_stop(const ClusterStatus& status, const std::vector<NodeId>& live_voters,
                               const std::vector<NodeId>& nodes) {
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
