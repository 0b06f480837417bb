#include "cli/consume.h"

#include <csignal>

#include "base/text.h"
#include "cli/blocking_client.h"
#include "cli/group_seat.h"
#include "cli/json_output.h"
#include "cli/line_format.h"
#include "cli/record_json.h"
#include "platform/process.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

Result<StartPosition> parse_start(const ConsumeOptions& options) {
  if (!options.offset) return options.from_beginning ? LogEdge::earliest : LogEdge::latest;
  const std::string word = to_lower(*options.offset);
  if (word == "earliest") return LogEdge::earliest;
  if (word == "latest") return LogEdge::latest;
  if (const auto number = parse_integer(word); number && *number >= 0) return Offset{*number};
  return failure("--offset must be earliest, latest or a number from 0, not {}",
                 quoted(*options.offset));
}

// Prints records until one of the limits is reached.
class TopicTail final : private ConsumerHandler {
 public:
  TopicTail(EpollLoop& loop, ClusterClient& cluster, const ConsumeOptions& options,
            LinePrinter printer)
      : loop_(loop),
        cluster_(cluster),
        options_(options),
        printer_(std::move(printer)),
        consumer_(std::make_unique<Consumer>(
            cluster, options.topic, static_cast<ConsumerHandler&>(*this),
            ConsumerOptions{.read_committed = options.isolation_level == "read_committed"})),
        flush_soon_(loop, [this] { flush(); }),
        silence_(loop, [this] { finish({}); }),
        growth_check_(loop, [this] { adopt_new_partitions(); }) {}

  Result<> run(StartPosition start, std::int32_t partition_count) {
    if (options_.group) {
      start_of_ = [=](std::int32_t partition) {
        return partition < partition_count ? start : LogEdge::earliest;
      };
      seat_.emplace(cluster_, *consumer_, *options_.group, options_.topic, start_of_,
                    [this](Error error) { finish(std::unexpected(std::move(error))); });
    } else if (options_.partition) {
      consumer_->assign(*options_.partition, start);
    } else {
      while (assigned_ < partition_count) consumer_->assign(assigned_++, start);
      adopt_new_partitions();
    }
    restart_silence();
    loop_.run();
    return outcome_;
  }

  // A second signal does not wait for the coordinator.
  void interrupt() {
    if (consumer_) return finish({});
    if (outcome_) outcome_ = failure("interrupted before the group was left");
    loop_.stop();
  }

 private:
  void on_record(const ConsumedRecord& record) override {
    if (options_.json) {
      print_json(consumed_record_json(options_.topic, record));
    } else {
      printer_.print(record);
    }
    flush_soon_.request();
    if (++printed_ == options_.max_messages) finish({});
  }

  void on_partition_error(std::int32_t partition, const Refusal& error) override {
    // Retention may have passed the group's offset, and the group must not be stuck there.
    if (seat_ && error.code == ErrorCode::offset_out_of_range) {
      const StartPosition start = start_of_(partition);
      write_complaint(fmt::format("partition {} of topic {}: {}; going on from its {}", partition,
                                  quoted(options_.topic), error.message,
                                  start == StartPosition{LogEdge::earliest} ? "start" : "end"));
      return consumer_->assign(partition, start);
    }
    finish(failure("cannot read partition {} of topic {}: {}", partition, quoted(options_.topic),
                   error.message));
  }

  void flush() {
    if (auto flushed = flush_output(); !flushed) return finish(std::move(flushed));
    // From the next turn: time spent waiting for a slow reader of our output is not silence.
    silence_.cancel();
    loop_.post(lifetime_.guard([this] { restart_silence(); }));
  }

  void restart_silence() {
    if (options_.timeout_ms) silence_.arm(from_millis(*options_.timeout_ms));
  }

  // All that a new partition holds was written after we started.
  void adopt_new_partitions() {
    while (assigned_ < consumer_->partition_count()) {
      consumer_->assign(assigned_++, LogEdge::earliest);
    }
    growth_check_.arm(1s);
  }

  void finish(Result<> outcome) {
    if (!consumer_) return;
    outcome_ = std::move(outcome);
    if (seat_) {
      seat_->leave([this](const Result<>& committed) {
        if (outcome_) outcome_ = committed;
        loop_.stop();
      });
    } else {
      loop_.stop();
    }
    consumer_.reset();
    growth_check_.cancel();
  }

  EpollLoop& loop_;
  ClusterClient& cluster_;
  const ConsumeOptions& options_;
  LinePrinter printer_;
  std::unique_ptr<Consumer> consumer_;  // Null once finished.
  GroupSeat::StartOf start_of_;
  std::optional<GroupSeat> seat_;
  std::int32_t assigned_ = 0;
  std::int64_t printed_ = 0;
  Result<> outcome_;

  EndOfTurn flush_soon_;
  Timer silence_;
  Timer growth_check_;
  Lifetime lifetime_;
};

}  // namespace

Result<> run_command(EpollLoop& loop, const ConsumeOptions& options) {
  const StartPosition start = TRY(parse_start(options));
  LinePrinter printer = TRY(LinePrinter::from_properties(options.formatter_properties));
  if (options.isolation_level != "read_committed" && options.isolation_level != "read_uncommitted")
    return failure("--isolation-level must be read_committed or read_uncommitted, not {}",
                   quoted(options.isolation_level));
  if (options.group && (options.group->empty() || options.group->size() > INT16_MAX)) {
    return failure("--group needs a name of 1 to {} bytes", INT16_MAX);
  }
  TopicTail* running = nullptr;
  std::optional<SignalWatcher> signals;
  if (options.group) {
    // With SIGPIPE held back, a closed pipe is a failed write, after which the group is still left.
    signals.emplace(loop, std::vector{SIGINT, SIGTERM, SIGPIPE}, [&](int signal) {
      if (running == nullptr) exit_now(0);
      if (signal != SIGPIPE) running->interrupt();
    });
  }
  BlockingClient client(loop, TRY(load_client_setup(options.bootstrap)));
  const auto topic = TRY(client.await_topic(options.topic, /*auto_create=*/false));
  const auto partition_count = static_cast<std::int32_t>(topic.partitions.size());
  if (options.partition >= partition_count) {
    return failure("topic {} has no partition {}", quoted(options.topic), *options.partition);
  }
  if (options.max_messages == 0) return {};
  TopicTail tail(loop, client.cluster(), options, std::move(printer));
  running = &tail;
  return tail.run(start, partition_count);
}

}  // namespace paceline
