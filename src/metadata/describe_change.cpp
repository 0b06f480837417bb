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
      return "every replica stopped uncleanly, so the best log leads; records that no replica had "
             "flushed may be lost if machines lost power";
    case ChangeCause::min_isr_changed:
      return "min.insync.replicas changed";
  }
  return "a cause that this release does not know";
}

std::string describe_change(const PartitionRecord& before, const PartitionRecord& after) {
  const auto name = [](std::optional<NodeId> leader) {
    return leader ? fmt::format("{}", *leader) : "none";
  };
  std::vector<std::string> parts;
  if (before.leader != after.leader) {
    parts.push_back(fmt::format("leader {} -> {}", name(before.leader), name(after.leader)));
  }
  if (before.isr != after.isr)
    parts.push_back(fmt::format("ISR [{}] -> [{}]", join(before.isr), join(after.isr)));
  if (before.elr != after.elr)
    parts.push_back(fmt::format("ELR [{}] -> [{}]", join(before.elr), join(after.elr)));
  if (before.min_isr != after.min_isr)
    parts.push_back(fmt::format("min ISR {} -> {}", before.min_isr, after.min_isr));
  return fmt::format("{}: {}", parts.empty() ? "no change" : join(parts, ", "),
                     explain(after.cause));
}

}  // namespace paceline
