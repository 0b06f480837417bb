#include "cli/status.h"

#include "admin/cluster_report.h"
#include "admin/health.h"
#include "admin/progress.h"
#include "admin/topic_report.h"
#include "admin/wording.h"
#include "base/text.h"
#include "cli/text_table.h"

namespace paceline {
namespace {

std::string broker_table(const ClusterStatus& status, const ClusterHealth& health) {
  TextTable table({{"BROKER", 7},
                   {"ADDRESS"},
                   {"RACK", 5},
                   {"STATE", 7},
                   {"LEADERS", 8},
                   {"REPLICAS", 9},
                   {"OUT-OF-SYNC", 12},
                   {"SIZE", 10},
                   {"DISK-FREE", 0}});
  for (const auto& [id, load] : health.brokers) {
    const BrokerRecord& broker = *status.image.find_broker(id);
    const InspectBrokerResponse* answer = find_in(status.answers, id);
    std::vector<std::string_view> state{name_of(broker.state)};
    if (broker.health != BrokerHealth::healthy) state.push_back(name_of(broker.health));
    if (answer == nullptr && status.image.is_online(id)) state.emplace_back("silent");
    if (status.image.is_drained(id))
      state.emplace_back(status.image.is_retiring(id) ? "retiring" : "drained");
    const auto space = answer != nullptr ? tightest_space(*answer) : std::nullopt;
    table.add({std::to_string(raw(id)),
               status.address_of(id).value_or(peer_endpoint_of(broker)).to_string(),
               broker.description.rack.value_or(""), join(state), std::to_string(load.led.total),
               std::to_string(load.replicas), std::to_string(load.out_of_sync),
               answer != nullptr ? bytes_in_words(stored_bytes(*answer)) : "",
               space ? bytes_in_words(space->free) : ""});
  }
  return table.text();
}

std::string controllers_line(const ClusterStatus& status) {
  if (!status.quorum) return "Controllers: none answers\n";
  std::vector<std::string> voters;
  for (const QuorumMember& voter : status.quorum->voters) {
    const char* standby = is_caught_up(*status.quorum, voter) ? "standing by" : "down or behind";
    voters.push_back(
        fmt::format("{} ({})", voter.id, voter.id == status.quorum->leader ? "active" : standby));
  }
  return fmt::format("Controllers: {}\n", join(voters, ", "));
}

std::string operation_lines(const ClusterStatus& status) {
  const auto progress = progress_of(status);
  if (!progress || progress->operation.state != OperationState::running) return "";
  std::string text = fmt::format("A {} is running: {} done\n", name_of(progress->operation.kind),
                                 moves_in_words(*progress));
  for (const auto& [partition, reason] : progress->stuck)
    text += fmt::format("  {} is stuck: {}\n", status.image.name_of(partition), reason);
  return text;
}

std::string trouble_table(const Image& image, const std::vector<const PartitionRecord*>& troubled) {
  if (troubled.empty()) return "";
  TextTable table({{"PARTITION", 10},
                   {"STATE", 17},
                   {"LEADER", 7},
                   {"REPLICAS", 9},
                   {"ISR", 6},
                   {"MIN-ISR", 0}});
  for (const PartitionRecord* record : troubled) {
    table.add({image.name_of(record->id), std::string{name_of(state_of(*record))},
               record->leader ? std::to_string(raw(*record->leader)) : "", join(record->replicas),
               join(record->isr), std::to_string(record->min_isr)});
  }
  return "\n" + first_lines_of(table.text(), 21);
}

}  // namespace

Result<> run_command(EpollLoop& loop, const StatusOptions& options) {
  const auto session = TRY(OperatorSession::open(loop, options));
  const ClusterStatus status = TRY(session->survey(ClusterSurvey::of_everything()));
  const ClusterHealth health = health_of(status);
  const auto troubled = troubled_among(partitions_by_name(status.image));
  session->say(fmt::format("Cluster {} is {}: {}.\n{}Partitions: {}\n{}\n{}{}",
                           printable(status.image.cluster().id), name_of(health.grade),
                           health.summary, controllers_line(status),
                           with_commas(health.partitions.total), operation_lines(status),
                           broker_table(status, health), trouble_table(status.image, troubled)));
  Json report = cluster_report(status);
  report["trouble"] = partitions_report(status, troubled, {})["partitions"];
  session->report(report);
  return {};
}

}  // namespace paceline
