#include "cli/lab_producer.h"

namespace paceline {
namespace {

constexpr Duration commit_patience = 8s;

void note_reply(Json& report, const Answered<ProduceResponse>& answer) {
  if (!answer || answer->topics.empty() || answer->topics[0].partitions.empty()) {
    report["outcome"] = answer || answer.error().may_have_arrived ? "unknown" : "refused";
    report["message"] = answer ? "the reply names no partition" : answer.error().error.message;
    return;
  }
  const auto& reply = answer->topics[0].partitions[0];
  if (reply.error == ErrorCode::none) {
    report["outcome"] = "acknowledged";
    report["offset"] = reply.base_offset;
    return;
  }
  // Each of these can come after the append, and the records may yet be committed.
  const bool may_be_written = reply.error == ErrorCode::request_timed_out ||
                              reply.error == ErrorCode::not_enough_replicas_after_append ||
                              reply.error == ErrorCode::not_leader_or_follower ||
                              reply.error == ErrorCode::kafka_storage_error;
  report["outcome"] = may_be_written ? "unknown" : "refused";
  report["error"] = name_of(reply.error);
  report["message"] = reply.message;
}

}  // namespace

void LabProducer::send(const LabWrite& write, Respond respond) {
  collector_.collect({.patience = 100ms}, [this, write, respond = std::move(respond)](
                                              const Result<ClusterStatus>& status) mutable {
    if (!status)
      return respond(HttpResponse::error(HttpStatus::unavailable, status.error().message));
    const auto record = existing_partition(status->image, write.topic, write.partition);
    if (!record) return respond(HttpResponse::error(HttpStatus::not_found, record.error().message));
    const std::optional<NodeId> leader = (*record)->leader;
    Json report{{"outcome", "refused"}, {"leader", leader}, {"offset", nullptr},
                {"count", write.count}, {"error", nullptr}, {"message", nullptr},
                {"millis", 0}};
    const auto address = leader ? status->address_of(*leader) : std::nullopt;
    if (!address) {
      report["error"] = name_of(ErrorCode::leader_not_available);
      report["message"] = "the partition has no leader";
      return respond(HttpResponse::of(report));
    }
    ProduceRequest request{.acks = write.acks,
                           .timeout_ms = static_cast<std::int32_t>(to_millis(commit_patience))};
    request.topics.push_back(
        {.id = (*record)->id.topic,
         .partitions = {{write.partition, Payload(numbered_records(write).bytes)}}});
    send_to(*address, std::move(request), std::move(report), std::move(respond));
  });
}

Batch LabProducer::numbered_records(const LabWrite& write) {
  BatchBuilder batch;
  for (std::int32_t i = 0; i < write.count; ++i) {
    const std::string value = fmt::format("record {}, acks={}", ++records_made_,
                                          write.acks < 0 ? "all" : std::to_string(write.acks));
    batch.add({.timestamp = loop_.wall_time(), .value = as_bytes(value)});
  }
  return std::move(batch).finish();
}

void LabProducer::send_to(const Endpoint& leader, ProduceRequest request, Json report,
                          Respond respond) {
  const Duration limit = commit_patience + 1s;
  const auto connection =
      connections_.emplace(connections_.end(), loop_, leader,
                           ClientOptions{.client_id = "paceline-lab", .connect_timeout = limit});
  auto finish =
      [this, connection, began = loop_.now(), report = std::move(report),
       respond = std::move(respond)]<typename Response>(const Answered<Response>& answer) mutable {
        if constexpr (std::is_void_v<Response>) {
          answer ? void(report["outcome"] = "sent")
                 : note_reply(report, std::unexpected(answer.error()));
        } else {
          note_reply(report, answer);
        }
        report["millis"] = to_millis(loop_.now() - began);
        respond(HttpResponse::of(report));
        connections_.erase(connection);
      };
  if (request.acks == 0)
    return connection->send_one_way(std::move(request), limit, std::move(finish));
  connection->send(std::move(request), limit, std::move(finish));
}

}  // namespace paceline
