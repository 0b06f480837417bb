#include "client/consumer.h"

#include "base/ranges.h"
#include "client/abort_filter.h"

namespace paceline {
namespace {

// Apache Kafka sends these, and Paceline never does.
constexpr ErrorCode replica_not_available{9};
constexpr ErrorCode inconsistent_topic_id{103};

bool is_retriable_for_fetch(ErrorCode code) {
  if (code == replica_not_available || code == inconsistent_topic_id) return true;
  switch (code) {
    case ErrorCode::unknown_server_error:
    case ErrorCode::unknown_topic_or_partition:
    case ErrorCode::unknown_topic_id:
    case ErrorCode::leader_not_available:
    case ErrorCode::not_leader_or_follower:
    case ErrorCode::request_timed_out:
    case ErrorCode::kafka_storage_error:
    case ErrorCode::fenced_leader_epoch:
    case ErrorCode::unknown_leader_epoch:
    case ErrorCode::offset_not_available:
      return true;
    default:
      return false;
  }
}

}  // namespace

Consumer::Consumer(ClusterClient& cluster, std::string topic, ConsumerHandler& handler,
                   ConsumerOptions options)
    : loop_(cluster.loop()),
      handler_(handler),
      options_(options),
      retry_backoff_(cluster.options().retry_backoff),
      routes_(cluster, std::move(topic), /*auto_create=*/false,
              [this] { advance_soon_.request(); }),
      pool_(loop_, cluster.options()),
      advance_soon_(loop_, [this] { advance(); }),
      wake_up_(loop_, [this] { advance(); }) {}

void Consumer::assign(std::int32_t partition, StartPosition start) {
  cursors_[partition] = {.position = start, .assignment = ++assignments_made_};
  advance_soon_.request();
}

std::optional<Offset> Consumer::position(std::int32_t partition) const {
  const Cursor* cursor = find_in(cursors_, partition);
  const Offset* offset = cursor != nullptr ? std::get_if<Offset>(&cursor->position) : nullptr;
  return offset != nullptr ? std::optional{*offset} : std::nullopt;
}

Consumer::Cursor* Consumer::find_cursor(std::int32_t partition, std::uint64_t assignment) {
  Cursor* cursor = find_in(cursors_, partition);
  return cursor != nullptr && cursor->assignment == assignment ? cursor : nullptr;
}

void Consumer::advance() {
  std::map<Endpoint, std::vector<Ready>> to_locate;
  std::map<Endpoint, std::vector<Ready>> to_fetch;
  for (const auto& [partition, cursor] : cursors_) {
    if (cursor.busy) continue;
    if (cursor.retry_at > loop_.now()) {
      wake_up_.arm_by(cursor.retry_at);
    } else if (const auto route = routes_.leader_of(partition)) {
      auto& work = std::holds_alternative<Offset>(cursor.position) ? to_fetch : to_locate;
      work[route->endpoint].push_back({partition, route->epoch});
    }
  }
  for (const auto& [leader, partitions] : to_locate) {
    if (!busy_leaders_.contains(leader)) list_offsets(leader, partitions);
  }
  for (auto& [leader, partitions] : to_fetch) {
    if (!busy_leaders_.contains(leader)) fetch(leader, std::move(partitions));
  }
}

void Consumer::list_offsets(const Endpoint& leader, const std::vector<Ready>& partitions) {
  ListOffsetsRequest request{
      .isolation_level = static_cast<std::int8_t>(options_.read_committed),
      .timeout_ms = static_cast<std::int32_t>(to_millis(options_.request_timeout))};
  request.topics.push_back({.name = routes_.topic()});
  for (const auto& [partition, epoch] : partitions) {
    request.topics.back().partitions.push_back(
        {.index = partition,
         .current_leader_epoch = epoch,
         .timestamp = raw(std::get<LogEdge>(cursors_.at(partition).position))});
  }
  send(leader, std::move(request), partitions);
}

void Consumer::fetch(const Endpoint& leader, std::vector<Ready> partitions) {
  // A broker fills the response in order, and lets only the first batch exceed the limits. Each
  // partition gets its turn at the front.
  const auto first = static_cast<std::ptrdiff_t>(fetches_sent_[leader]++ % partitions.size());
  std::ranges::rotate(partitions, partitions.begin() + first);

  FetchRequest request{.max_wait_ms = static_cast<std::int32_t>(to_millis(options_.max_wait)),
                       .min_bytes = 1,
                       .max_bytes = options_.max_bytes,
                       .isolation_level = static_cast<std::int8_t>(options_.read_committed)};
  request.topics.push_back({.name = routes_.topic(), .id = routes_.topic_id()});
  for (const auto& [partition, epoch] : partitions) {
    request.topics.back().partitions.push_back(
        {.index = partition,
         .current_leader_epoch = epoch,
         .offset = std::get<Offset>(cursors_.at(partition).position),
         .max_bytes = options_.partition_max_bytes});
  }
  send(leader, std::move(request), partitions);
}

template <typename Request>
void Consumer::send(const Endpoint& leader, Request request, const std::vector<Ready>& partitions) {
  Manifest manifest;
  for (const Ready& ready : partitions) {
    Cursor& cursor = cursors_.at(ready.partition);
    cursor.busy = true;
    manifest[ready.partition] = cursor.assignment;
  }
  busy_leaders_.insert(leader);
  pool_.to(leader).send(std::move(request), options_.max_wait + options_.request_timeout,
                        [this, leader, manifest = std::move(manifest)](
                            const Answered<typename Request::Response>& response) {
                          busy_leaders_.erase(leader);
                          on_response(manifest, response);
                        });
}

template <typename Response>
void Consumer::on_response(const Manifest& manifest, const Answered<Response>& response) {
  advance_soon_.request();
  const auto alive = lifetime_.watch();
  if (response && !response->topics.empty()) {
    for (const auto& answer : response->topics.front().partitions) {
      const auto* assignment = find_in(manifest, answer.index);
      Cursor* cursor = assignment != nullptr ? find_cursor(answer.index, *assignment) : nullptr;
      if (cursor == nullptr || !std::exchange(cursor->busy, false)) continue;
      if (answer.error == ErrorCode::none) {
        accept(answer);
      } else {
        on_error(answer.index, answer.error);
      }
      if (alive.expired()) return;
    }
  }
  for (const auto& [partition, assignment] : manifest) {
    Cursor* cursor = find_cursor(partition, assignment);
    if (cursor != nullptr && std::exchange(cursor->busy, false)) back_off(*cursor);
  }
}

void Consumer::accept(const ListOffsetsResponse::Topic::Partition& answer) {
  Cursor& cursor = cursors_.at(answer.index);
  if (!answer.offset) return back_off(cursor);
  cursor.position = *answer.offset;
}

void Consumer::accept(const FetchResponse::Topic::Partition& answer) {
  Bytes rest = answer.records ? answer.records->flatten() : Bytes{};
  if (!Batch::first_in(rest)) {
    // Kafka may cut even the first batch of a partition short, but not its header into nonsense.
    if (rest.size() < BatchHeader::encoded_size || BatchHeader::parse(rest.view())) return;
    return abandon(answer.index, {ErrorCode::corrupt_message, "a batch has a malformed header"});
  }
  AbortFilter filter(answer);
  while (const auto batch = Batch::first_in(rest)) {
    if (!deliver(answer.index, *batch, filter.drops(*batch))) return;
    rest = rest.from(batch->bytes.size());
  }
}

// False if the partition has been moved or abandoned, or the consumer destroyed.
bool Consumer::deliver(std::int32_t partition, const Batch& batch, bool is_aborted) {
  const BatchHeader& header = batch.header;
  const auto corrupt = [&](std::string_view fault) {
    abandon(partition, {ErrorCode::corrupt_message,
                        fmt::format("the batch at offset {} {}", header.base_offset, fault)});
    return false;
  };
  if (!batch.checksum_matches()) return corrupt("fails its checksum");
  auto records = RecordReader::open(batch);
  if (!records) return corrupt("cannot be decompressed");

  const auto alive = lifetime_.watch();
  Cursor* cursor = &cursors_.at(partition);
  const std::uint64_t assignment = cursor->assignment;
  while (const auto record = records->next()) {
    const Offset offset = header.base_offset + record->offset_delta;
    if (offset < std::get<Offset>(cursor->position) || header.is_marker() || is_aborted) {
      continue;
    }
    cursor->position = successor(offset);
    handler_.on_record({.partition = partition,
                        .offset = offset,
                        .leader_epoch = header.leader_epoch,
                        .timestamp = record->timestamp,
                        .log_append_time = header.has(BatchHeader::log_append_time_bit),
                        .key = record->key,
                        .value = record->value});
    if (alive.expired()) return false;
    cursor = find_cursor(partition, assignment);
    if (cursor == nullptr) return false;
  }
  if (!records->was_well_formed()) return corrupt("has a malformed record");
  // Compaction can remove a batch's last records.
  cursor->position = std::max(std::get<Offset>(cursor->position), header.end_offset());
  return true;
}

void Consumer::on_error(std::int32_t partition, ErrorCode code) {
  if (is_retriable_for_fetch(code)) return back_off(cursors_.at(partition));
  const auto offset = position(partition);
  abandon(partition,
          {code, offset ? fmt::format("{} at offset {}", name_of(code), *offset) : name_of(code)});
}

void Consumer::back_off(Cursor& cursor) {
  cursor.retry_at = loop_.now() + retry_backoff_;
  routes_.refresh();
}

void Consumer::abandon(std::int32_t partition, const Refusal& error) {
  unassign(partition);
  handler_.on_partition_error(partition, error);
}

}  // namespace paceline
