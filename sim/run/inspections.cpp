#include "sim/run/inspections.h"

#include "sim/run/choose.h"

namespace paceline::sim {
namespace {

constexpr Duration inspection_timeout = 5s;

// Segments may be tiny, and each takes a request.
constexpr std::int64_t most_records_digested = 1000;

Result<> check_status(NodeId broker, const ReplicaStatus& status) {
  const auto is_possible = [&](const ReplicaStatus::Follower& follower) {
    return status.leads && follower.id != broker && follower.end <= status.end &&
           follower.lag_ms >= 0 && follower.lag_bytes >= 0 && follower.lag_bytes <= status.bytes &&
           (follower.end != status.end || (follower.lag_ms == 0 && follower.lag_bytes == 0));
  };
  if (status.high_watermark <= status.end && std::ranges::all_of(status.followers, is_possible))
    return {};
  return failure("broker {} reports an impossible replica, ending at {} and committed up to {}",
                 broker, status.end, status.high_watermark);
}

}  // namespace

void Inspections::advance() {
  Random& random = stage_.world.random();
  if (!random.one_in(8)) return;
  std::vector<const PartitionRecord*> candidates;
  cluster_.metadata().for_each_partition([&](const PartitionRecord& record) {
    if (record.leader && latest_[record.id].awaited == 0) candidates.push_back(&record);
  });
  if (!candidates.empty()) compare(*any_in(random, candidates), false);
}

Result<> Inspections::settle() {
  Result<> all;
  cluster_.metadata().for_each_partition([&](const PartitionRecord& record) {
    const Comparison& last = final_[record.id];
    if (last.awaited == 0 && last.outcome && !last.sums.empty()) return;
    all = failure("the digests of {} do not agree: {}", cluster_.metadata().name_of(record.id),
                  last.outcome ? "they are still awaited" : last.outcome.error().message);
    if (last.awaited == 0 && record.isr == record.replicas) compare(record, true);
  });
  return all;
}

void Inspections::compare(const PartitionRecord& record, bool is_final) {
  Random& random = stage_.world.random();
  const Image& metadata = cluster_.metadata();
  // Compaction may overtake a comparison.
  const bool is_compacted = metadata.topic_layers(*metadata.find_topic(record.id.topic))
                                .text("cleanup.policy")
                                .contains("compact");
  Comparison& comparison = (is_final ? final_ : latest_)[record.id];
  comparison = {.partition = record.id,
                .must_agree = !is_compacted && !excuses_losses(stage_.plan.hazard),
                .awaited = record.isr.size()};
  for (const NodeId broker : record.isr) {
    const bool asks_for_all = !is_final && random.one_in(4);
    connection_to(broker).send(
        InspectBrokerRequest{
            .image_after = asks_for_all ? std::optional{MetadataIndex{}} : std::nullopt,
            .all_replicas = asks_for_all,
            .partitions = {record.id},
            .epochs = asks_for_all,
            .groups = asks_for_all,
            .secrets = true},
        inspection_timeout, [this, &comparison, broker](const auto& response) {
          on_inspected(comparison, broker, response);
        });
  }
}

void Inspections::on_inspected(Comparison& comparison, NodeId broker,
                               const Answered<InspectBrokerResponse>& response) {
  if (response) {
    if (!response->image.empty())
      cluster_.check_copy(broker, response->index, response->image.view());
    for (const ReplicaStatus& status : response->replicas) {
      stage_.timeline.require(check_status(broker, status));
      if (status.partition != comparison.partition) continue;
      comparison.from = std::max({comparison.from, status.start, status.rewritten_end});
      comparison.limit = std::min(comparison.limit, status.high_watermark);
      comparison.sums[broker] = {};
    }
  }
  if (!comparison.sums.contains(broker))
    comparison.outcome = failure("broker {} does not report its replica", broker);
  if (--comparison.awaited > 0) return;

  const auto records = stage_.world.random().between<std::int64_t>(1, most_records_digested);
  comparison.from = std::max(comparison.from, comparison.limit - records);
  if (comparison.from >= comparison.limit) return;
  comparison.awaited = comparison.sums.size();
  for (auto& [id, sum] : comparison.sums) {
    sum.end = comparison.from;
    digest(comparison, id);
  }
}

void Inspections::digest(Comparison& comparison, NodeId broker) {
  DigestLogResponse& sum = comparison.sums.at(broker);
  connection_to(broker).send(
      DigestLogRequest{comparison.partition, sum.end, comparison.limit}, inspection_timeout,
      [this, &comparison, &sum, broker](const Answered<DigestLogResponse>& part) {
        if (!part || part->error != ErrorCode::none || part->end <= sum.end) {
          comparison.outcome = failure("broker {} gives no digest from offset {}: {}", broker,
                                       sum.end, part ? part->message.value_or("") : "no answer");
        } else {
          sum = {.end = part->end,
                 .bytes = sum.bytes + part->bytes,
                 .digest = sum.digest + part->digest};
          if (sum.end < comparison.limit) return digest(comparison, broker);
        }
        if (--comparison.awaited == 0) conclude(comparison);
      });
}

void Inspections::conclude(Comparison& comparison) {
  std::erase_if(comparison.sums,
                [&](const auto& entry) { return entry.second.end < comparison.limit; });
  for (const auto& [id, sum] : comparison.sums) {
    const auto& [first_id, first] = *comparison.sums.begin();
    if (sum == first) continue;
    comparison.outcome = failure("brokers {} and {} have different digests of {} from {} to {}",
                                 first_id, id, cluster_.metadata().name_of(comparison.partition),
                                 comparison.from, comparison.limit);
    if (comparison.must_agree) stage_.timeline.require(comparison.outcome);
  }
}

}  // namespace paceline::sim
