#include "admin/event_story.h"

#include "admin/wording.h"
#include "base/ranges.h"
#include "base/text.h"
#include "metadata/describe_change.h"

namespace paceline {
namespace {

std::string what_happened(const HistoryEvent& event) {
  std::vector<std::string> parts;
  const std::vector<NodeId> evicted = evicted_by(event);
  std::vector<NodeId> joined = without(event.isr, event.old_isr);
  if (event.leader) std::erase(joined, *event.leader);
  if (!evicted.empty()) parts.push_back(name_brokers(evicted) + " left the ISR");
  if (!joined.empty()) parts.push_back(name_brokers(joined) + " joined the ISR");
  if (!event.removed.empty())
    parts.push_back("the partition moved off " + name_brokers(event.removed));
  if (event.leader == event.old_leader) return join(parts, " and ");

  if (!event.leader) {
    parts.emplace_back("the partition went offline");
  } else if (event.old_leader && !contains(evicted, *event.old_leader) &&
             !contains(event.removed, *event.old_leader)) {
    parts.push_back(
        fmt::format("broker {} took the lead from broker {}", *event.leader, *event.old_leader));
  } else {
    parts.push_back(fmt::format("broker {} became leader", *event.leader));
  }
  return join(parts, " and ");
}

// Empty where the evidence adds nothing to the cause.
std::string cite(ChangeCause cause, const Evidence& evidence) {
  std::vector<std::string> facts;
  if (cause == ChangeCause::follower_silent && evidence.silent_ms >= 0)
    facts.push_back("no fetch for " + millis_in_words(evidence.silent_ms));
  if (cause == ChangeCause::broker_silent && evidence.silent_ms >= 0)
    facts.push_back("no heartbeat for " + millis_in_words(evidence.silent_ms));
  if (cause == ChangeCause::follower_lagged && evidence.behind_ms >= 0)
    facts.push_back("fetching, but not caught up for " + millis_in_words(evidence.behind_ms));
  if (!facts.empty() && evidence.records_behind >= 0)
    facts.push_back(counted(evidence.records_behind, "record") + " behind");
  std::string text = join(facts, ", ");
  if (evidence.stalled_ms <= 0) return text;
  std::string stall = "its disk had stalled for " + millis_in_words(evidence.stalled_ms);
  if (cause == ChangeCause::broker_stalled) return stall;
  return text.empty() ? text : text + "; " + stall;
}

std::string cause_in_words(const HistoryEvent& event) {
  std::vector<NodeId> losers = evicted_by(event);
  if (losers.empty() && event.old_leader && event.leader != event.old_leader)
    losers = {*event.old_leader};
  if (losers.size() == 1) {
    const auto about = [&](std::string_view fate) {
      return fmt::format("broker {}{}", losers.front(), fate);
    };
    switch (event.cause) {
      case ChangeCause::broker_died:
        return about("'s process died");
      case ChangeCause::broker_stopping:
        return about(" was shutting down");
      case ChangeCause::broker_restarted:
        return about(" restarted");
      case ChangeCause::broker_drained:
        return about(" was drained");
      case ChangeCause::disk_full:
        return about("'s disk was full");
      case ChangeCause::replica_damaged:
        return about(" found damage in its log");
      case ChangeCause::replica_offline:
        return about("'s log or its directory failed");
      default:
        break;
    }
  }
  if (event.cause == ChangeCause::follower_caught_up) return "it had caught up with the leader";
  return std::string{explain(event.cause)};
}

std::string why_it_happened(const HistoryEvent& event) {
  std::vector<std::string> reasons;
  for (const Evidence& evidence : event.evidence) {
    const std::string cited = cite(event.cause, evidence);
    if (cited.empty()) continue;
    const bool is_obvious = evicted_by(event) == std::vector{evidence.broker};
    reasons.push_back(is_obvious ? cited : fmt::format("broker {}: {}", evidence.broker, cited));
  }
  if (reasons.empty()) reasons.push_back(cause_in_words(event));
  if (!event.remark.empty()) reasons.push_back(event.remark);
  return join(reasons, "; ");
}

Severity severity_of(const HistoryEvent& event) {
  const bool shrank = !evicted_by(event).empty();
  if (event.cause == ChangeCause::unclean_election ||
      event.cause == ChangeCause::best_log_election ||
      (shrank && std::ssize(event.isr) < event.min_isr))
    return Severity::critical;
  return shrank && event.cause != ChangeCause::broker_stopping ? Severity::warning : Severity::info;
}

}  // namespace

std::string_view name_of(Severity severity) {
  if (severity == Severity::critical) return "critical";
  return severity == Severity::warning ? "warning" : "info";
}

std::string_view name_of(ChangeCause cause) {
  switch (cause) {
    case ChangeCause::created:
      return "created";
    case ChangeCause::follower_caught_up:
      return "follower_caught_up";
    case ChangeCause::follower_lagged:
      return "follower_lagged";
    case ChangeCause::follower_silent:
      return "follower_silent";
    case ChangeCause::proposal_refused:
      return "proposal_refused";
    case ChangeCause::broker_died:
      return "broker_died";
    case ChangeCause::broker_silent:
      return "broker_silent";
    case ChangeCause::broker_stopping:
      return "broker_stopping";
    case ChangeCause::broker_restarted:
      return "broker_restarted";
    case ChangeCause::broker_returned:
      return "broker_returned";
    case ChangeCause::preferred_election:
      return "preferred_election";
    case ChangeCause::unclean_election:
      return "unclean_election";
    case ChangeCause::best_log_election:
      return "best_log_election";
    case ChangeCause::min_isr_changed:
      return "min_isr_changed";
    case ChangeCause::broker_stalled:
      return "broker_stalled";
    case ChangeCause::leader_unreachable:
      return "leader_unreachable";
    case ChangeCause::replica_damaged:
      return "replica_damaged";
    case ChangeCause::disk_full:
      return "disk_full";
    case ChangeCause::replica_offline:
      return "replica_offline";
    case ChangeCause::replica_recovered:
      return "replica_recovered";
    case ChangeCause::reassignment_started:
      return "reassignment_started";
    case ChangeCause::reassignment_cancelled:
      return "reassignment_cancelled";
    case ChangeCause::records_deleted:
      return "records_deleted";
    case ChangeCause::broker_drained:
      return "broker_drained";
  }
  return "unknown";
}

EventStory story_of(const HistoryEvent& event) {
  return {severity_of(event), what_happened(event), why_it_happened(event)};
}

}  // namespace paceline
