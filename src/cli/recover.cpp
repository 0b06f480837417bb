#include "cli/recover.h"

#include "admin/recovery_choices.h"
#include "admin/wording.h"
#include "metadata/describe_change.h"
#include "metadata/operator_calls.h"

namespace paceline {
namespace {

std::string cost_of(const RecoveryChoice& choice) {
  if (choice.obstacle)
    return fmt::format("  broker {} cannot lead: {}\n", choice.broker, *choice.obstacle);
  std::string text =
      fmt::format("  broker {} ends at offset {}: anything acknowledged from there on is lost",
                  choice.broker, choice.end);
  if (choice.committed_lost > 0)
    text += fmt::format("; at least {} known to be committed",
                        counted(choice.committed_lost, "record"));
  if (choice.others_lost > 0)
    text += fmt::format("; another live replica would discard {}",
                        counted(choice.others_lost, "record"));
  return text + "\n";
}

Json choices_report(const RecoveryChoices& recovery) {
  Json choices = Json::array();
  for (const RecoveryChoice& choice : recovery.choices) {
    const auto if_possible = [&](auto figure) { return choice.obstacle ? Json() : Json(figure); };
    choices.push_back({{"broker", choice.broker},
                       {"obstacle", choice.obstacle},
                       {"end", if_possible(choice.end)},
                       {"last_epoch", choice.last_epoch},
                       {"committed_lost", if_possible(choice.committed_lost)},
                       {"others_lost", if_possible(choice.others_lost)}});
  }
  return {{"choices", std::move(choices)},
          {"worth_waiting_for", recovery.worth_waiting_for},
          {"elected", nullptr}};
}

}  // namespace

Result<> run_command(EpollLoop& loop, const RecoverOptions& options) {
  const auto session = TRY(OperatorSession::open(loop, options));
  const ClusterStatus status =
      TRY(session->current_survey({.question = {.epochs = true, .groups = true},
                                   .partition = {{options.topic, *options.partition}}}));
  const PartitionRecord& record =
      *TRY(existing_partition(status.image, options.topic, *options.partition));
  const std::string name = status.image.name_of(record.id);
  if (record.leader) return failure("{} is not offline: broker {} leads it", name, *record.leader);

  const RecoveryChoices recovery = recovery_choices(status, record);
  std::string text = fmt::format("{} is offline. The choices, best first:\n", name);
  for (const RecoveryChoice& choice : recovery.choices) text += cost_of(choice);
  if (const auto& absent = recovery.worth_waiting_for; !absent.empty()) {
    text += fmt::format(
        "To lose nothing, bring back {} instead. After a forced election, what only {} is "
        "discarded.\n",
        name_brokers(absent), absent.size() == 1 ? "it holds" : "they hold");
  }
  session->say(text);
  Json report = choices_report(recovery);

  if (options.broker) {
    TRY(session->tell_controller(
        ForceElectionRequest{record.id, record.leader_epoch, NodeId{*options.broker}}));
    session->say(fmt::format("Broker {} now leads {}.\n", *options.broker, name));
    report["elected"] = *options.broker;
  } else if (const RecoveryChoice& best = recovery.choices.front(); !best.obstacle) {
    session->say(fmt::format(
        "Nothing was changed. To accept the loss, run this again with --broker {}\n", best.broker));
  }
  session->report(report);
  return {};
}

}  // namespace paceline
