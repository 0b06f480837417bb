#include "cli/verify.h"

#include "admin/replica_comparison.h"
#include "admin/wording.h"
#include "base/text.h"
#include "cli/declarer.h"
#include "cli/progress_bar.h"

namespace paceline {
namespace {

std::string_view name_of(Comparison::Outcome outcome) {
  if (outcome == Comparison::Outcome::same) return "same";
  if (outcome == Comparison::Outcome::skipped) return "skipped";
  return outcome == Comparison::Outcome::different ? "different" : "incomplete";
}

// Whether retention, compaction or an election has touched the range since it was chosen.
bool has_shifted(const ClusterStatus& now, const PartitionRecord& before, Offset from) {
  const PartitionRecord* record = now.image.find_partition(before.id);
  return record != nullptr && (record->leader_epoch != before.leader_epoch ||
                               std::ranges::any_of(record->isr, [&](NodeId id) {
                                 const ReplicaStatus* log = now.replica(before.id, id);
                                 return log != nullptr &&
                                        std::max(log->start, log->rewritten_end) > from;
                               }));
}

ReplicaAccess access_through(OperatorSession& session,
                             std::function<void(std::int64_t)> on_progress) {
  BlockingClient& client = session.client();
  const auto digest = [&client](const Endpoint& broker,
                                const DigestLogRequest& request) -> Result<DigestLogResponse> {
    auto answer = client.wait_for<Answered<DigestLogResponse>>(
        [&](auto done) { client.cluster().connection_to(broker).send(request, 30s, done); });
    if (!answer) return std::unexpected(answer.error().error);
    return std::move(*answer);
  };
  const auto survey = [&session](PartitionId partition) {
    return session.survey({.question = {.partitions = {partition}}});
  };
  return {digest, survey, std::move(on_progress)};
}

Result<Comparison> compare_until_settled(const ReplicaAccess& access, const ClusterStatus& status,
                                         const PartitionRecord& record, int tries_left = 3) {
  Comparison result = TRY(compare_replicas(access, status, record));
  if (result.outcome == Comparison::Outcome::same || result.from == result.to) return result;
  const ClusterStatus now = TRY(access.survey(record.id));
  if (!has_shifted(now, record, result.from)) return result;
  if (tries_left == 0)
    return Comparison{.outcome = Comparison::Outcome::incomplete,
                      .remarks = {"its log kept changing"}};
  return compare_until_settled(access, now, *now.image.find_partition(record.id), tries_left - 1);
}

}  // namespace

Result<int> run_command(EpollLoop& loop, const VerifyOptions& options) {
  const auto session = TRY(OperatorSession::open(loop, options));
  const ClusterStatus status = TRY(session->current_survey({.question = {.all_replicas = true}}));
  const Image& image = status.image;
  const Topic* topic = options.topic ? TRY(existing_topic(image, *options.topic)) : nullptr;
  auto records = partitions_by_name(image, topic);
  if (options.partition)
    records = {TRY(existing_partition(image, *options.topic, *options.partition))};

  std::int64_t whole = 0;
  for (const PartitionRecord* record : records) whole += status.size_of(*record).value_or(0);
  std::int64_t done = 0;
  std::optional<ProgressBar> bar(std::in_place, session->client().now());
  const auto on_progress = [&](std::int64_t bytes) {
    done += bytes;
    const Instant now = session->client().now();
    const double left =
        static_cast<double>(std::max<std::int64_t>(whole - done, 0)) / static_cast<double>(done);
    const auto millis =
        static_cast<std::int64_t>(left * static_cast<double>(to_millis(bar->age(now))));
    bar->show(now, done, whole,
              fmt::format("{} of {}, {} left", bytes_in_words(done), bytes_in_words(whole),
                          millis_in_words(millis)));
  };

  const ReplicaAccess access = access_through(*session, on_progress);

  std::map<Comparison::Outcome, std::int64_t> counts;
  std::string text;
  Json partitions = Json::array();
  for (const PartitionRecord* record : records) {
    const Comparison result = TRY(compare_until_settled(access, status, *record));
    ++counts[result.outcome];
    if (!result.remarks.empty())
      text +=
          fmt::format("{}: {}\n", image.name_of(record->id), printable(join(result.remarks, "; ")));
    partitions.push_back({{"topic", image.find_topic(record->id.topic)->name},
                          {"partition", record->id.index},
                          {"outcome", name_of(result.outcome)},
                          {"from", result.from},
                          {"to", result.to},
                          {"bytes", result.bytes},
                          {"remarks", result.remarks}});
  }
  bar.reset();

  using enum Comparison::Outcome;
  session->say(
      fmt::format("{}Compared {} in {}: {} the same on every replica, {} different or damaged, {} "
                  "incomplete{}.\n",
                  text, bytes_in_words(done), counted(std::ssize(records), "partition"),
                  counts[same], counts[different], counts[incomplete],
                  counts[skipped] > 0 ? fmt::format(", {} skipped", counts[skipped]) : ""));
  session->report({{"same", counts[same]},
                   {"different", counts[different]},
                   {"incomplete", counts[incomplete]},
                   {"skipped", counts[skipped]},
                   {"partitions", std::move(partitions)}});
  return counts[different] + counts[incomplete] == 0 ? 0 : negative_status;
}

}  // namespace paceline
