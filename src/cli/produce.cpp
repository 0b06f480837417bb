#include "cli/produce.h"

#include "base/text.h"
#include "cli/blocking_client.h"
#include "cli/json_output.h"
#include "cli/line_format.h"
#include "cli/producer_properties.h"
#include "client/partitioner.h"
#include "client/producer.h"
#include "platform/process.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

constexpr std::size_t longest_line = 16 * mib;

// Chooses partitions as the Java producer does: by the key's hash, and without a key the same one
// until a batch is full.
class PartitionChooser {
 public:
  PartitionChooser(const MetadataResponse::Topic& topic, std::size_t batch_size)
      : count_(static_cast<std::int32_t>(topic.partitions.size())), batch_size_(batch_size) {
    for (const auto& partition : topic.partitions) {
      if (partition.leader) led_.push_back(partition.index);
    }
    if (led_.empty()) led_.push_back(0);
  }

  std::int32_t choose(const OutgoingRecord& record) {
    if (record.key) return partition_for_key(*record.key, count_);
    if (bytes_this_turn_ >= batch_size_) {
      bytes_this_turn_ = 0;
      ++turn_;
    }
    bytes_this_turn_ += 1 + (record.value ? record.value->size() : 0);
    return led_[turn_ % led_.size()];
  }

 private:
  std::int32_t count_;
  std::size_t batch_size_;
  std::vector<std::int32_t> led_;  // The partitions that had a leader at the start.
  std::uint64_t turn_ = random_seed();
  std::size_t bytes_this_turn_ = 0;
};

// Sends the lines of standard input, and reads no faster than they are delivered. After a failure
// it takes no more input, so that an endless source is not thrown away unnoticed.
class LineSender {
 public:
  LineSender(EpollLoop& loop, Producer& producer, LineParser parser, PartitionChooser chooser)
      : loop_(loop),
        producer_(producer),
        parser_(std::move(parser)),
        chooser_(std::move(chooser)),
        advance_soon_(loop, [this] { advance(); }) {}

  Result<> run() {
    advance_soon_.request();
    loop_.run();
    std::vector<std::string> problems;
    if (failed_ > 0) {
      problems.push_back(fmt::format(
          "{} of {} records failed{}: {}", failed_, sent_,
          in_doubt_ > 0 ? fmt::format(" ({} of them may have been written)", in_doubt_) : "",
          first_failure_));
    }
    if (bad_input_) problems.push_back(bad_input_->message);
    if (problems.empty()) return {};
    if (bad_input_ || !input_ended_ || !unsent().empty()) {
      problems.push_back(fmt::format("no input after line {} was sent", sent_));
    }
    return failure("{}", join(problems, "; "));
  }

  Json summary(const std::string& topic) const {
    Json partitions = Json::array();
    for (const auto& [index, written] : acknowledged_) {
      partitions.push_back({{"partition", index},
                            {"acknowledged", written.count},
                            {"first_offset", written.first},
                            {"last_offset", written.last}});
    }
    return {{"topic", topic},
            {"sent", sent_},
            {"failed", failed_},
            {"in_doubt", in_doubt_},
            {"partitions", std::move(partitions)}};
  }

 private:
  struct Acknowledged {
    std::uint64_t count = 0;
    std::optional<Offset> first;
    std::optional<Offset> last;
  };

  std::string_view unsent() const { return std::string_view{input_}.substr(position_); }
  bool gave_up() const { return failed_ > 0 || bad_input_; }

  void advance() {
    while (!gave_up() && producer_.has_room()) {
      const auto line = take_line();
      if (!line) {
        read_more();
        break;
      }
      send(*line);
    }
    if (producer_.is_idle() && (gave_up() || (input_ended_ && unsent().empty()))) loop_.stop();
  }

  std::optional<std::string_view> take_line() {
    const std::size_t end = unsent().find('\n');
    if (unsent().empty() || (end == std::string_view::npos && !input_ended_)) return std::nullopt;
    std::string_view line = unsent().substr(0, end);
    position_ = std::min(position_ + line.size() + 1, input_.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

  void read_more() {
    if (input_ended_ || reading_) return;
    if (unsent().size() > longest_line) {
      bad_input_ = {fmt::format("line {} is longer than {} MiB", sent_ + 1, longest_line / mib)};
      return;
    }
    reading_ = true;
    loop_.compute(&read_input, lifetime_.guard([this](const Result<std::string>& chunk) {
      reading_ = false;
      advance_soon_.request();
      if (!chunk) {
        bad_input_ = chunk.error();
        return;
      }
      input_ended_ = chunk->empty();
      input_.erase(0, std::exchange(position_, 0)).append(*chunk);
    }));
  }

  void send(std::string_view line) {
    auto record = parser_.parse(line);
    if (!record) {
      bad_input_ = {fmt::format("line {}: {}", sent_ + 1, record.error().message)};
      return;
    }
    record->partition = chooser_.choose(*record);
    ++sent_;
    producer_.send(*record, [this](const Delivery& delivery) {
      if (delivery.failed() && failed_++ == 0) first_failure_ = delivery.reason;
      if (delivery.fate == Fate::maybe_written) ++in_doubt_;
      if (delivery.fate == Fate::acknowledged) {
        Acknowledged& written = acknowledged_[delivery.partition];
        ++written.count;
        if (!written.first) written.first = delivery.offset;
        written.last = std::max(written.last, delivery.offset);
      }
      advance_soon_.request();
    });
  }

  EpollLoop& loop_;
  Producer& producer_;
  LineParser parser_;
  PartitionChooser chooser_;

  std::string input_;
  std::size_t position_ = 0;
  bool reading_ = false;
  bool input_ended_ = false;
  std::optional<Error> bad_input_;

  std::uint64_t sent_ = 0;
  std::uint64_t failed_ = 0;
  std::uint64_t in_doubt_ = 0;
  std::string first_failure_;
  std::map<std::int32_t, Acknowledged> acknowledged_;

  EndOfTurn advance_soon_;
  Lifetime lifetime_;
};

}  // namespace

Result<> run_command(EpollLoop& loop, const ProduceOptions& options) {
  const ProducerOptions settings = TRY(parse_producer_properties(options.producer_properties));
  LineParser parser = TRY(LineParser::from_properties(options.reader_properties));
  BlockingClient client(loop, TRY(load_client_setup(options.bootstrap)));
  const auto topic = TRY(client.await_topic(options.topic, settings.auto_create_topic));
  Producer producer(client.cluster(), options.topic, settings);
  LineSender sender(loop, producer, std::move(parser), {topic, settings.batch_size});
  const Result<> outcome = sender.run();
  if (options.json) print_json(sender.summary(options.topic));
  return outcome;
}

}  // namespace paceline
