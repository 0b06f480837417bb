#include "cli/doctor.h"

#include "admin/doctor.h"
#include "base/text.h"
#include "cli/declarer.h"
#include "cli/text_table.h"

namespace paceline {
namespace {

std::string tolerance_table(const std::vector<TopicTolerance>& topics) {
  if (topics.empty()) return "There are no topics.\n";
  const bool has_racks = std::ranges::any_of(
      topics, [](const TopicTolerance& entry) { return entry.racks.has_value(); });
  TextTable table({{"TOPIC", 8},
                   {"REPLICAS", 9},
                   {"MIN-ISR", 8},
                   {"BROKERS-NO-LOSS", 16},
                   {"BROKERS-WRITABLE", 17},
                   {"RACKS-NO-LOSS", 14, has_racks},
                   {"RACKS-WRITABLE", 0, has_racks}});
  for (const auto& [topic, replicas, min_isr, brokers, racks] : topics) {
    table.add({topic->name, std::to_string(replicas), std::to_string(min_isr),
               std::to_string(brokers.without_loss),
               std::to_string(brokers.without_stopping_writes),
               racks ? std::to_string(racks->without_loss) : "",
               racks ? std::to_string(racks->without_stopping_writes) : ""});
  }
  return "How many may fail at once without losing an acknowledged record, and without stopping "
         "writes:\n\n" +
         table.text();
}

}  // namespace

Result<int> run_command(EpollLoop& loop, const DoctorOptions& options) {
  const auto session = TRY(OperatorSession::open(loop, options));
  const ClusterStatus status = TRY(session->current_survey(
      {.question = {.all_replicas = true, .transactions = true}, .quorum = true}));
  const Topic* topic = options.topic ? TRY(existing_topic(status.image, *options.topic)) : nullptr;
  // The brokers have left out the ids that this user may not see.
  const Diagnosis diagnosis = diagnose(status, options.bootstrap.servers, topic, every_id);

  std::string text = tolerance_table(diagnosis.topics);
  for (const Finding& finding : diagnosis.findings) {
    text +=
        fmt::format("\n{}: {}: {}\n    {}\n", name_of(finding.severity),
                    finding.topic.value_or("cluster"), printable(finding.problem), finding.remedy);
  }
  session->say(diagnosis.findings.empty() ? text + "\nNothing needs mending.\n" : text);
  session->report(diagnosis_report(diagnosis));

  const Severity tolerated = options.strict ? Severity::info : Severity::warning;
  return !diagnosis.findings.empty() && diagnosis.findings.front().severity > tolerated
             ? negative_status
             : 0;
}

}  // namespace paceline
