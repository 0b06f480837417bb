#include "cli/drain.h"

#include "admin/wording.h"
#include "cli/declarer.h"
#include "controller/elections.h"
#include "metadata/operator_calls.h"

namespace paceline {
namespace {

std::vector<const PartitionRecord*> led_by(const Image& image, NodeId broker) {
  auto records = partitions_by_name(image);
  std::erase_if(records, [&](const PartitionRecord* record) { return record->leader != broker; });
  return records;
}

}  // namespace

Result<int> run_command(EpollLoop& loop, const DrainOptions& options) {
  const NodeId broker{*options.broker};
  const auto session = TRY(OperatorSession::open(loop, options));
  const ClusterSurvey metadata_only{.patience = 500ms};
  const Image before = TRY(session->current_survey(metadata_only)).image;
  if (before.find_broker(broker) == nullptr) return failure("broker {} is not registered", broker);
  auto kept = led_by(before, broker);
  const auto led = std::ssize(kept);

  Image after = before;
  if (options.dry_run) {
    std::erase_if(
        kept, [&](const PartitionRecord* record) { return !heirs_of(before, *record).empty(); });
  } else {
    TRY(session->tell_controller(SetDrainedRequest{broker, options.drains}));
    after = TRY(session->survey(metadata_only)).image;
    kept = led_by(after, broker);
  }

  if (!options.drains) {
    session->say(fmt::format("Broker {} may lead again, and now leads {}.\n", broker,
                             counted(std::ssize(kept), "partition")));
    session->report({{"broker", broker}, {"drained", false}, {"leaders", kept.size()}});
    return 0;
  }
  std::string names;
  Json partitions = Json::array();
  for (const PartitionRecord* record : kept) {
    names += fmt::format("  {}\n", after.name_of(record->id));
    partitions.push_back(
        {{"topic", after.find_topic(record->id.topic)->name}, {"partition", record->id.index}});
  }
  const std::int64_t moved = std::max<std::int64_t>(led - std::ssize(kept), 0);
  session->say(fmt::format("Broker {} {} over the lead of {}.\n", broker,
                           options.dry_run ? "would hand" : "is drained, and has handed",
                           counted(moved, "partition")));
  if (!kept.empty())
    session->say("It leads these until another replica is in sync and fit to:\n" +
                 first_lines_of(names, 20));
  session->report({{"broker", broker},
                   {"drained", after.is_drained(broker)},
                   {"handed_over", moved},
                   {"still_leads", std::move(partitions)}});
  return kept.empty() ? 0 : negative_status;
}

}  // namespace paceline
