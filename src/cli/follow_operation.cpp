#include "cli/follow_operation.h"

#include <ranges>
#include "admin/health.h"
#include "admin/progress.h"
#include "admin/wording.h"
#include "cli/declarer.h"
#include "cli/progress_bar.h"
#include "metadata/operation.h"
#include "metadata/operator_calls.h"

namespace paceline {
namespace {

class OperationWatch {
 public:
  explicit OperationWatch(BlockingClient& client) : bar_(client.now()), advanced_at_(client.now()) {
    bar_.show_next_at_once();
  }

  void show(Instant now, const Image& image, const OperationProgress& progress) {
    const std::pair reached{progress.moves_done + progress.moves_skipped, progress.bytes_done};
    if (reached > furthest_) {
      furthest_ = reached;
      advanced_at_ = now;
    }
    std::string alarm;
    if (!progress.stuck.empty()) {
      alarm = fmt::format("{} is stuck: {}", image.name_of(progress.stuck.front().partition),
                          progress.stuck.front().reason);
    } else if (now - advanced_at_ > 15s) {
      alarm = progress.operation.bytes_per_second > 0
                  ? "stuck: new writes may be outrunning --throttle"
                  : "stuck: the new replicas are not gaining on their leaders";
    }
    done_ = reached.first + reached.second;
    whole_ = progress.bytes + progress.moves;
    counts_ = fmt::format("{}, {} of {}", moves_in_words(progress),
                          bytes_in_words(progress.bytes_done), bytes_in_words(progress.bytes));
    std::string detail = counts_;
    if (progress.seconds_left && alarm.empty())
      detail += fmt::format(", {} left", millis_in_words(*progress.seconds_left * 1000));
    bar_.show(now, done_, whole_, detail, alarm);
  }

  void show_silence(Instant now) { bar_.show(now, done_, whole_, counts_, "no broker answers"); }

 private:
  ProgressBar bar_;
  std::pair<std::int64_t, std::int64_t> furthest_;
  Instant advanced_at_;
  std::int64_t done_ = 0;
  std::int64_t whole_ = 0;
  std::string counts_ = "progress unknown";
};

Result<ClusterStatus> await_end(OperatorSession& session, Timestamp started_at,
                                const ClusterStatus* known) {
  BlockingClient& client = session.client();
  OperationWatch watch(client);
  ClusterSurvey survey{.patience = 1s};
  if (known != nullptr && running_operation(known->image) != nullptr)
    watch.show(client.now(), known->image, *progress_of(*known));
  Duration rest{};
  for (Instant answered_at = client.now();; client.pause(rest)) {
    const Instant asked_at = client.now();
    auto status = session.survey(survey);
    // Each survey has a busy broker encode all of the metadata, which grows with the cluster.
    rest = std::clamp<Duration>((client.now() - asked_at) * 9, 250ms, 5s);
    if (!status && client.now() > answered_at + 30s)
      return failure("{}; the work is not cancelled, and `paceline cluster wait` follows it",
                     status.error().message);
    if (!status) {
      watch.show_silence(client.now());
      continue;
    }
    answered_at = client.now();
    const OperationRecord* operation = running_operation(status->image);
    if (operation == nullptr || operation->started_at != started_at) return status;
    watch.show(answered_at, status->image, *progress_of(*status));
    // Also of those that begin next, or they would show as empty for a moment.
    const auto& moves = status->image.planned_moves();
    survey.question.partitions.clear();
    for (const PlannedMove* move : moves_under_way(status->image, *operation))
      survey.question.partitions.push_back(move->partition);
    for (const PlannedMove& move :
         moves | std::views::drop(operation->begun) | std::views::take(operation->most_at_once))
      survey.question.partitions.push_back(move.partition);
  }
}

}  // namespace

Result<int> follow_operation(OperatorSession& session, Timestamp started_at,
                             const ClusterStatus* known) {
  const ClusterStatus status = TRY(await_end(session, started_at, known));
  const auto progress = progress_of(status);
  if (!progress || progress->operation.started_at != started_at)
    return failure("it is over, and another operation has begun since");
  const OperationRecord& operation = progress->operation;
  session.report(progress_report(status.image, *progress));
  if (operation.state == OperationState::cancelled) {
    session.say(fmt::format("The {} was cancelled after {}.\n", name_of(operation.kind),
                            moves_in_words(*progress)));
    return negative_status;
  }
  session.say(fmt::format("The {} has finished: {}, {}.\n", name_of(operation.kind),
                          counted(progress->moves_done, "move"), bytes_in_words(progress->bytes)));
  if (progress->moves_skipped > 0)
    session.say(
        fmt::format("It skipped {}, since the partition or a target had changed. Run the {} again "
                    "to plan anew.\n",
                    counted(progress->moves_skipped, "move"), name_of(operation.kind)));
  if (!operation.broker) return 0;

  const ClusterHealth health = health_of(status);
  const BrokerLoad* load = find_in(health.brokers, *operation.broker);
  if (load != nullptr && load->replicas > 0) {
    write_complaint(
        fmt::format("broker {} still has {} that changed or lost their target meanwhile; run "
                    "decommission again",
                    *operation.broker, counted(load->replicas, "replica")));
    return negative_status;
  }
  session.say(fmt::format("Broker {} is empty. Once it is stopped, the cluster forgets it.\n",
                          *operation.broker));
  return 0;
}

Result<int> run_command(EpollLoop& loop, const WaitOptions& options) {
  const auto session = TRY(OperatorSession::open(loop, options));
  const ClusterStatus status = TRY(session->survey({}));
  const auto& operation = status.image.cluster().operation;
  if (!operation) return failure("no rebalance or decommission has been started");
  return follow_operation(*session, operation->started_at, &status);
}

Result<> run_command(EpollLoop& loop, const CancelOptions& options) {
  const auto session = TRY(OperatorSession::open(loop, options));
  const Image image = TRY(session->survey({})).image;
  const OperationRecord* operation = running_operation(image);
  if (operation == nullptr) return failure("no rebalance or decommission is running");
  TRY(session->tell_controller(CancelOperationRequest{operation->started_at}));

  const ClusterStatus status = TRY(session->survey({}));
  const OperationProgress progress = progress_of(status).value_or(OperationProgress{*operation});
  session->say(fmt::format(
      "The {} is cancelled. {} of {} were done and stay so; those under way are taken back.\n",
      name_of(operation->kind), progress.moves_done, counted(progress.moves, "move")));
  session->report(progress_report(status.image, progress));
  return {};
}

}  // namespace paceline
