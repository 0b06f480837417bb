#include "admin/cluster_report.h"

#include "admin/group_report.h"
#include "admin/health.h"
#include "admin/progress.h"
#include "base/ranges.h"

namespace paceline {
namespace {

Json broker_report(const ClusterStatus& status, NodeId id, const BrokerLoad& load) {
  const BrokerRecord& broker = *status.image.find_broker(id);
  const InspectBrokerResponse* answer = find_in(status.answers, id);
  Json report{{"id", id},
              {"address", status.address_of(id).value_or(peer_endpoint_of(broker)).to_string()},
              {"rack", broker.description.rack},
              {"state", name_of(broker.state)},
              {"health", name_of(broker.health)},
              {"drained", status.image.is_drained(id)},
              {"retiring", status.image.is_retiring(id)},
              {"answering", answer != nullptr},
              {"replicas", load.replicas},
              {"leaders", load.led.total},
              {"out_of_sync", load.out_of_sync}};
  for (const char* name : {"bytes", "disk_free", "disk_capacity", "traffic"})
    report[name] = nullptr;
  if (answer == nullptr) return report;
  report["bytes"] = stored_bytes(*answer);
  if (const auto space = tightest_space(*answer)) {
    report["disk_free"] = space->free;
    report["disk_capacity"] = space->capacity;
  }
  report["traffic"] = {{"time", answer->time},
                       {"bytes_in", answer->totals.bytes_in},
                       {"bytes_out", answer->totals.bytes_out},
                       {"records_in", answer->totals.records_in}};
  return report;
}

Json controllers_report(const ClusterStatus& status) {
  Json voters = Json::array();
  if (status.quorum) {
    for (const QuorumMember& voter : status.quorum->voters)
      voters.push_back({{"id", voter.id}, {"caught_up", is_caught_up(*status.quorum, voter)}});
  }
  return {{"active", status.has_controller() ? status.image.cluster().controller : std::nullopt},
          {"voters", std::move(voters)}};
}

std::int64_t total_follower_lag(const ClusterStatus& status) {
  std::int64_t total = 0;
  for (const auto& [id, answer] : status.answers) {
    for (const ReplicaStatus& replica : answer.replicas) {
      for (const auto& follower : replica.followers)
        total += replica.end - follower.end.value_or(replica.end);
    }
  }
  return total;
}

}  // namespace

std::optional<DirectorySpace> tightest_space(const InspectBrokerResponse& broker) {
  std::optional<DirectorySpace> tightest;
  for (const auto& directory : broker.directories) {
    if (directory.available >= 0 && (!tightest || directory.available < tightest->free))
      tightest = {directory.available, directory.capacity};
  }
  return tightest;
}

std::int64_t stored_bytes(const InspectBrokerResponse& broker) {
  std::int64_t bytes = 0;
  for (const ReplicaStatus& replica : broker.replicas) bytes += replica.bytes;
  return bytes;
}

Json cluster_report(const ClusterStatus& status) {
  const ClusterHealth health = health_of(status);
  const PartitionTally& tally = health.partitions;
  Json brokers = Json::array();
  for (const auto& [id, load] : health.brokers) brokers.push_back(broker_report(status, id, load));
  std::size_t topics = 0;
  status.image.for_each_topic([&](const Topic& /*topic*/) { ++topics; });
  const auto progress = progress_of(status);
  return {{"id", status.image.cluster().id},
          {"time", status.time},
          {"stale", status.is_stale()},
          {"health", name_of(health.grade)},
          {"summary", health.summary},
          {"controllers", controllers_report(status)},
          {"topics", topics},
          {"partitions",
           {{"total", tally.total},
            {"under_replicated", tally.under_replicated},
            {"at_min_isr", tally.at_min_isr},
            {"under_min_isr", tally.under_min_isr},
            {"offline", tally.offline},
            {"moving", tally.moving}}},
          {"follower_lag", total_follower_lag(status)},
          {"consumer_lag", total_consumer_lag(status)},
          {"brokers", std::move(brokers)},
          {"operation", progress ? progress_report(status.image, *progress) : Json()}};
}

}  // namespace paceline
