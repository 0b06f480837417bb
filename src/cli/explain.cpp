#include "cli/explain.h"

#include <ranges>
#include "admin/event_story.h"
#include "admin/health.h"
#include "admin/history_report.h"
#include "admin/partition_report.h"
#include "admin/wording.h"
#include "base/text.h"
#include "metadata/describe_change.h"
#include "metadata/replica_condition.h"

namespace paceline {
namespace {

std::string plight_of(const ClusterStatus& status, const PartitionRecord& record, NodeId id) {
  std::vector<std::string> facts;
  const BrokerRecord* broker = status.image.find_broker(id);
  if (contains(record.adding, id)) facts.emplace_back("it is being added");
  if (!status.image.is_online(id)) {
    facts.emplace_back("it is down");
  } else if (broker->health == BrokerHealth::stalled) {
    facts.emplace_back("it has stalled");
  } else if (!status.answers.contains(id)) {
    facts.emplace_back("it does not answer");
  }
  if (const ReplicaCondition condition = condition_of(record, id);
      condition != ReplicaCondition::sound)
    facts.push_back(fmt::format("its log is {}", name_of(condition)));
  if (const auto lag = view_of(status, record, id).lag_records; lag > 0)
    facts.push_back(fmt::format("it is {} behind", counted(*lag, "record")));
  if (contains(record.elr, id)) facts.emplace_back("it holds all that is committed, and may lead");
  return facts.empty() ? "it is waiting to join" : join(facts, "; ");
}

std::string present_state(const ClusterStatus& status, const PartitionRecord& record) {
  std::string text = status.image.name_of(record.id);
  if (record.leader) {
    text += fmt::format(" is led by broker {}, with {} in sync; min ISR is {}.\n", *record.leader,
                        name_brokers(record.isr), record.min_isr);
  } else {
    text += " is offline: no replica that is known to hold every committed record is up.\n";
  }
  if (state_of(record) == PartitionState::under_min_isr)
    text += "It refuses acks=all writes, and its high watermark stands still.\n";
  for (const NodeId id : without(record.replicas, record.isr))
    text += fmt::format("Broker {} is out of the ISR: {}.\n", id, plight_of(status, record, id));
  return text + "\n";
}

std::string tell_history(const Image& image, std::span<const HistoryEvent* const> events,
                         bool names_partitions) {
  if (events.empty()) return "No change of leader or ISR is on record.\n";
  std::string text;
  std::string day;
  for (const HistoryEvent* event : events | std::views::reverse) {
    if (std::exchange(day, date_of(event->time)) != date_of(event->time))
      text += fmt::format("On {} (UTC):\n", day);
    const EventStory story = story_of(*event);
    text += fmt::format("  {}{} at {}: {}\n",
                        names_partitions ? image.name_of(event->partition) + ": " : "", story.what,
                        time_of_day(event->time), printable(story.why));
  }
  return text;
}

}  // namespace

Result<> run_command(EpollLoop& loop, const ExplainOptions& options) {
  const auto session = TRY(OperatorSession::open(loop, options));
  ClusterSurvey survey{.question = {.epochs = true}, .patience = 1s};
  if (options.partition) survey.partition = {*options.topic, *options.partition};
  const ClusterStatus status = TRY(session->survey(survey));
  const Image& image = status.image;
  const Topic* topic = options.topic ? TRY(existing_topic(image, *options.topic)) : nullptr;

  Json report = Json::object();
  if (options.partition) {
    const PartitionRecord* record =
        TRY(existing_partition(image, *options.topic, *options.partition));
    session->say(present_state(status, *record));
    report = partition_report(status, *record);
  }
  const auto events = events_of(image, topic, options.partition);
  const std::size_t shown =
      std::min(events.size(), static_cast<std::size_t>(options.last.value_or(50)));
  if (shown < events.size())
    session->say(
        fmt::format("The last {} of {} events; --last shows more.\n", shown, events.size()));
  session->say(tell_history(image, std::span{events}.first(shown), !options.partition));
  report.update(history_report(image, events, {.limit = shown}));
  session->report(report);
  return {};
}

}  // namespace paceline
