#include "client/producer.h"

namespace paceline {
namespace {

// A request takes no further batch once it is this large.
constexpr std::size_t full_request_size = 1 * mib;

// Lets the broker's own REQUEST_TIMED_OUT arrive before we give up on the connection.
constexpr Duration response_grace = 500ms;

// Codes that a leader gives only before it appends. NOT_LEADER_OR_FOLLOWER is not one: it also ends
// the wait of a write whose leader was deposed.
bool proves_not_written(ErrorCode code) {
  switch (code) {
    case ErrorCode::corrupt_message:
    case ErrorCode::unknown_topic_or_partition:
    case ErrorCode::unknown_topic_id:
    case ErrorCode::message_too_large:
    case ErrorCode::record_list_too_large:
    case ErrorCode::invalid_topic_exception:
    case ErrorCode::not_enough_replicas:
    case ErrorCode::invalid_required_acks:
    case ErrorCode::invalid_timestamp:
    case ErrorCode::out_of_order_sequence_number:
    case ErrorCode::invalid_producer_epoch:
    case ErrorCode::unsupported_compression_type:
    case ErrorCode::invalid_record:
      return true;
    default:
      return false;
  }
}

AttemptOutcome outcome_of(const Unanswered& fault) {
  return {.fate = fault.may_have_arrived ? Fate::maybe_written : Fate::not_written,
          .reason = fault.error.message};
}

AttemptOutcome outcome_of(const ProduceResponse& response, std::int32_t index) {
  for (const auto& topic : response.topics) {
    for (const auto& partition : topic.partitions) {
      if (partition.index != index) continue;
      if (partition.error == ErrorCode::none) return {Fate::acknowledged, partition.base_offset};
      std::string reason = name_of(partition.error);
      if (partition.message && !partition.message->empty()) reason += ": " + *partition.message;
      return {.fate = proves_not_written(partition.error) ? Fate::not_written : Fate::maybe_written,
              .error = partition.error,
              .reason = std::move(reason)};
    }
  }
  return {.fate = Fate::maybe_written, .reason = "the Produce response lacks the partition"};
}

}  // namespace

Producer::Producer(ClusterClient& cluster, std::string topic, ProducerOptions options)
    : cluster_(cluster),
      loop_(cluster.loop()),
      options_(options),
      routes_(cluster, std::move(topic), options.auto_create_topic,
              [this] { advance_soon_.request(); }),
      // With acks=0, a closed connection is the only sign that the leader has moved.
      pool_(loop_, cluster.options(), [this] { routes_.refresh(); }),
      producer_id_(failure("no producer id has been granted yet")),
      producer_id_retry_(loop_, [this] { request_producer_id(); }),
      advance_soon_(loop_, [this] { advance(); }),
      wake_up_(loop_, [this] { advance(); }) {}

bool Producer::send(const OutgoingRecord& record, Callback<const Delivery&> done) {
  if (!has_room()) return false;
  auto lane = lanes_.find(record.partition);
  if (lane == lanes_.end()) {
    SendQueue queue(record.partition, options_, cluster_.options().retry_backoff);
    lane = lanes_.emplace(record.partition, Lane{std::move(queue)}).first;
  }
  buffered_bytes_ += lane->second.queue.add(
      {.timestamp = loop_.wall_time(), .key = record.key, .value = record.value}, std::move(done),
      loop_.now());
  advance_soon_.request();
  return true;
}

void Producer::advance() {
  if (!report_settled()) return;
  while (send_round()) {
  }
  wake_up_.cancel();
  for (const auto& [partition, lane] : lanes_) {
    if (const auto deadline = lane.queue.next_deadline(loop_.now())) wake_up_.arm_by(*deadline);
  }
}

// False if a callback destroyed the producer.
bool Producer::report_settled() {
  const auto alive = lifetime_.watch();
  for (auto& [partition, lane] : lanes_) {
    while (auto settled = lane.queue.take_settled(loop_.now())) {
      Delivery& delivery = settled->first;
      for (auto& done : settled->callbacks) {
        // Not sooner, so that the producer is idle only once it has reported everything.
        if (&done == &settled->callbacks.back()) buffered_bytes_ -= settled->buffered_bytes;
        done(delivery);
        if (alive.expired()) return false;
        if (delivery.offset) delivery.offset = successor(*delivery.offset);
      }
    }
  }
  return true;
}

// A request may hold only one batch of a partition, so pipelining takes several rounds.
bool Producer::send_round() {
  struct Draft {
    ProduceRequest::Topic topic;
    Manifest manifest;
    std::size_t size = 0;
  };
  std::map<Endpoint, Draft> drafts;
  for (auto& [partition, lane] : lanes_) {
    if (lane.queue.empty() || !find_leader(partition, lane) || !supply_producer_id(lane.queue)) {
      continue;
    }
    const auto started = drafts.find(lane.leader);
    if (started != drafts.end() && started->second.size >= full_request_size) continue;
    if (auto attempt = lane.queue.begin_attempt(loop_.now())) {
      Draft& draft = drafts[lane.leader];
      draft.size += attempt->bytes.size();
      draft.manifest[partition] = attempt->batch;
      draft.topic.partitions.push_back({partition, Payload{std::move(attempt->bytes)}});
    }
  }
  for (auto& [leader, draft] : drafts) {
    send_request(leader, std::move(draft.topic), std::move(draft.manifest));
  }
  return !drafts.empty();
}

bool Producer::find_leader(std::int32_t partition, Lane& lane) {
  const auto route = routes_.leader_of(partition);
  if (!route) {
    lane.queue.note_obstacle(route.error().message);
    return false;
  }
  // Only one connection at a time keeps attempts and their outcomes in order.
  if (!lane.queue.has_attempts_in_flight()) lane.leader = route->endpoint;
  return lane.leader == route->endpoint;
}

void Producer::send_request(const Endpoint& leader, ProduceRequest::Topic topic,
                            Manifest manifest) {
  topic.name = routes_.topic();
  topic.id = routes_.topic_id();
  ProduceRequest request{.acks = raw(options_.acks),
                         .timeout_ms = static_cast<std::int32_t>(std::min<std::int64_t>(
                             to_millis(options_.request_timeout), INT32_MAX))};
  request.topics.push_back(std::move(topic));
  const Duration timeout = options_.request_timeout + response_grace;

  if (options_.acks != RequiredAcks::none) {
    return pool_.to(leader).send(
        std::move(request), timeout,
        [this, manifest = std::move(manifest)](const Answered<ProduceResponse>& response) {
          on_response(manifest, response);
        });
  }
  pool_.to(leader).send_one_way(
      std::move(request), timeout, [this, manifest = std::move(manifest)](const Answered<>& sent) {
        const auto outcome = sent ? AttemptOutcome{Fate::sent} : outcome_of(sent.error());
        for (const auto& [partition, batch] : manifest) finish_attempt(partition, batch, outcome);
      });
}

void Producer::on_response(const Manifest& manifest, const Answered<ProduceResponse>& response) {
  for (const auto& [partition, batch] : manifest) {
    finish_attempt(partition, batch,
                   response ? outcome_of(*response, partition) : outcome_of(response.error()));
  }
}

void Producer::finish_attempt(std::int32_t partition, std::uint64_t batch,
                              const AttemptOutcome& outcome) {
  lanes_.at(partition).queue.finish_attempt(batch, outcome, loop_.now());
  // After any failure: a deposed leader that is cut off can only report timeouts or a small ISR.
  if (outcome.fate != Fate::acknowledged && outcome.fate != Fate::sent) routes_.refresh();
  advance_soon_.request();
}

bool Producer::supply_producer_id(SendQueue& queue) {
  if (!queue.needs_producer_id()) return true;
  if (producer_id_ && *producer_id_ == queue.producer_id()) {
    producer_id_ = failure("the producer id has used up its epochs");
  }
  if (producer_id_) {
    queue.set_producer_id(*producer_id_);
    return true;
  }
  queue.note_obstacle(producer_id_.error().message);
  if (!std::exchange(awaiting_producer_id_, true)) request_producer_id();
  return false;
}

void Producer::request_producer_id() {
  cluster_.ask(InitProducerIdRequest{.transaction_timeout_ms = INT32_MAX}, {},
               lifetime_.guard([this](const Result<InitProducerIdResponse>& response) {
                 on_producer_id(response);
               }));
}

void Producer::on_producer_id(const Result<InitProducerIdResponse>& response) {
  advance_soon_.request();
  if (response && response->error == ErrorCode::none && response->producer) {
    producer_id_ = *response->producer;
    awaiting_producer_id_ = false;
    return;
  }
  producer_id_ = failure("cannot get a producer id: {}",
                         response ? name_of(response->error) : response.error().message);
  cluster_.prefer_another_broker();
  producer_id_retry_.arm(cluster_.options().retry_backoff);
}

}  // namespace paceline
