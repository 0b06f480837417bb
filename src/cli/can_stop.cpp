#include "cli/can_stop.h"

#include "admin/stop_check.h"
#include "admin/wording.h"
#include "base/text.h"
#include "cli/declarer.h"

namespace paceline {
namespace {

Result<std::vector<NodeId>> parse_node_ids(std::string_view list) {
  std::vector<NodeId> ids;
  for (const std::string& item : split_list(list)) {
    const auto id = parse_integer(item);
    if (!id || *id < 0 || *id > INT32_MAX) return failure("{} is not a node's id", quoted(item));
    ids = united(ids, {static_cast<NodeId>(*id)});
  }
  if (ids.empty()) return failure("name the nodes, as in 1,2");
  return ids;
}

// A voter that died a moment ago still looks well, so each must be heard from anew.
Result<std::vector<NodeId>> find_live_voters(OperatorSession& session) {
  const Instant deadline = session.client().now() + 1500ms;
  std::map<NodeId, std::optional<Timestamp>> first_seen;
  std::vector<NodeId> live;
  do {
    const ClusterStatus status = TRY(session.survey({.quorum = true, .patience = 500ms}));
    if (status.quorum) {
      for (const QuorumMember& voter : status.quorum->voters) {
        const auto seen = first_seen.try_emplace(voter.id, voter.last_caught_up).first->second;
        if (voter.id == status.quorum->leader || voter.last_caught_up > seen)
          live = united(live, {voter.id});
      }
      if (live.size() == status.quorum->voters.size()) break;
    }
    session.client().pause(50ms);
  } while (session.client().now() < deadline);
  return live;
}

void show_verdict(const OperatorSession& session, const Image& image,
                  const std::vector<NodeId>& nodes, const StopVerdict& verdict) {
  std::string reasons =
      verdict.quorum_objection ? fmt::format("  {}\n", *verdict.quorum_objection) : "";
  Json partitions = Json::array();
  for (const auto& [record, left, reason] : verdict.partitions) {
    reasons += fmt::format("  {} {}\n", image.name_of(record->id), reason);
    partitions.push_back({{"topic", image.find_topic(record->id.topic)->name},
                          {"partition", record->id.index},
                          {"isr", record->isr},
                          {"left", left},
                          {"min_isr", record->min_isr},
                          {"reason", reason}});
  }
  session.say(verdict.is_safe()
                  ? fmt::format("Yes: without {}, the controllers keep their majority and no "
                                "partition stops taking writes.\n",
                                join(nodes))
                  : fmt::format("No: without {},\n{}", join(nodes), first_lines_of(reasons, 20)));
  session.report({{"nodes", nodes},
                  {"safe", verdict.is_safe()},
                  {"quorum", verdict.quorum_objection},
                  {"partitions", std::move(partitions)}});
}

struct StopEvidence {
  std::vector<NodeId> live_voters;
  ClusterStatus status;
};

Result<StopEvidence> gather_evidence(EpollLoop& loop, const CanStopOptions& options,
                                     std::unique_ptr<OperatorSession>& session) {
  if (!session) session = TRY(OperatorSession::open(loop, options));
  std::vector<NodeId> live_voters = TRY(find_live_voters(*session));
  ClusterStatus status =
      TRY(session->current_survey({.question = {.all_replicas = true}, .quorum = true}));
  return StopEvidence{std::move(live_voters), std::move(status)};
}

}  // namespace

Result<int> run_command(EpollLoop& loop, const CanStopOptions& options) {
  const std::vector<NodeId> nodes = TRY(parse_node_ids(options.nodes));
  // Apart from the session, which cannot open while the brokers that were named are restarting.
  BlockingClient clock(loop, TRY(load_client_setup(options.bootstrap)));
  const Instant deadline = clock.now() + options.wait_seconds.value_or(0) * 1s;
  std::unique_ptr<OperatorSession> session;
  for (std::string last_failure;; clock.pause(200ms)) {
    const Result<StopEvidence> evidence = gather_evidence(loop, options, session);
    const bool is_late = clock.now() >= deadline;
    if (!evidence) {
      if (is_late || evidence.error().code == std::errc::permission_denied)
        return std::unexpected(evidence.error());
      if (std::exchange(last_failure, evidence.error().message) != evidence.error().message)
        write_complaint(last_failure + "; still waiting");
      continue;
    }
    const StopVerdict verdict = TRY(check_stop(evidence->status, evidence->live_voters, nodes));
    if (verdict.is_safe() || is_late) {
      show_verdict(*session, evidence->status.image, nodes, verdict);
      return verdict.is_safe() ? 0 : negative_status;
    }
  }
}

}  // namespace paceline
