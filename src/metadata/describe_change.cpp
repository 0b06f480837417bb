#include "metadata/describe_change.h"

#include "base/text.h"

namespace paceline {

std::string_view explain(ChangeCause cause) {
  switch (cause) {
    case ChangeCause::created:
      return "the partition was created";
    case ChangeCause::follower_caught_up:
      return "a follower caught up";
    case ChangeCause::follower_lagged:
      return "a follower was behind for longer than replica.lag.time.max.ms";
    case ChangeCause::follower_silent:
      return "a follower was not heard from for replica.lag.time.max.ms";
    case ChangeCause::proposal_refused:
      return "the leader proposed a replica that is not eligible";
    case ChangeCause::broker_died:
      return "a broker's process died";
    case ChangeCause::broker_silent:
      return "a broker sent no heartbeat for broker.session.timeout.ms";
    case ChangeCause::broker_stopping:
      return "a broker is shutting down";
    case ChangeCause::broker_restarted:
      return "a broker restarted";
    case ChangeCause::broker_returned:
      return "a broker came back";
    case ChangeCause::preferred_election:
      return "leadership returned to the preferred replica";
    case ChangeCause::unclean_election:
      return "unclean election; acknowledged records may be lost";
    case ChangeCause::best_log_election:
      return "every replica stopped uncleanly or failed, so the best log leads; records that no "
             "replica had flushed may be lost if machines lost power";
    case ChangeCause::min_isr_changed:
      return "min.insync.replicas changed";
    case ChangeCause::broker_stalled:
      return "a broker's disk or one of its shards stalled";
    case ChangeCause::leader_unreachable:
      return "followers could not reach the leader";
    case ChangeCause::replica_damaged:
      return "a replica found damage in its log";
    case ChangeCause::disk_full:
      return "a replica's disk is full";
    case ChangeCause::replica_offline:
      return "a replica's log or its directory failed";
    case ChangeCause::replica_recovered:
      return "a replica is sound again";
    case ChangeCause::reassignment_started:
      return "a reassignment began";
    case ChangeCause::reassignment_cancelled:
      return "a reassignment was cancelled";
    case ChangeCause::broker_drained:
      return "a broker was drained";
    case ChangeCause::records_deleted:
      return "records were deleted on request";
  }
  return "a cause that this release does not know";
}

std::string name_brokers(const std::vector<NodeId>& ids) {
  if (ids.empty()) return "no broker";
  if (ids.size() == 1) return fmt::format("broker {}", ids.front());
  return fmt::format("brokers {} and {}", join(std::span{ids}.first(ids.size() - 1), ", "),
                     ids.back());
}

std::string describe_change(const PartitionRecord& before, const PartitionRecord& after) {
  const auto name = [](std::optional<NodeId> leader) {
    return leader ? fmt::format("{}", *leader) : "none";
  };
  std::vector<std::string> parts;
  if (before.leader != after.leader) {
    parts.push_back(fmt::format("leader {} -> {}", name(before.leader), name(after.leader)));
  }
  const auto compare = [&](std::string_view label, std::vector<NodeId> PartitionRecord::* list) {
    if (before.*list == after.*list) return;
    parts.push_back(fmt::format("{} [{}] -> [{}]", label, join(before.*list), join(after.*list)));
  };
  compare("replicas", &PartitionRecord::replicas);
  compare("ISR", &PartitionRecord::isr);
  compare("ELR", &PartitionRecord::elr);
  compare("damaged", &PartitionRecord::damaged);
  compare("full", &PartitionRecord::full);
  compare("offline", &PartitionRecord::offline);
  if (before.deleted_below != after.deleted_below)
    parts.push_back(fmt::format("start {} -> {}", before.deleted_below, after.deleted_below));
  if (before.min_isr != after.min_isr)
    parts.push_back(fmt::format("min ISR {} -> {}", before.min_isr, after.min_isr));
  return fmt::format("{}: {}", parts.empty() ? "no change" : join(parts, ", "),
                     explain(after.cause));
}

}  // namespace paceline
