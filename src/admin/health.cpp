#include "admin/health.h"

#include "admin/wording.h"
#include "base/ranges.h"
#include "base/text.h"
#include "metadata/describe_change.h"
#include "metadata/replica_condition.h"

namespace paceline {
namespace {

std::string partitions_that(std::int64_t count, std::string_view singular,
                            std::string_view plural) {
  return fmt::format("{} {}", counted(count, "partition"), count == 1 ? singular : plural);
}

std::vector<std::string> critical_troubles(const ClusterStatus& status,
                                           const PartitionTally& tally) {
  if (status.is_stale()) return {"no broker answers"};
  std::vector<std::string> troubles;
  if (!status.has_controller()) troubles.emplace_back("no controller is active");
  if (tally.offline > 0)
    troubles.push_back(partitions_that(tally.offline, "is offline", "are offline"));
  if (tally.under_min_isr > 0)
    troubles.push_back(partitions_that(tally.under_min_isr, "is", "are") + " below min ISR");
  return troubles;
}

std::vector<std::string> lesser_troubles(const ClusterStatus& status, const ClusterHealth& health) {
  std::map<std::string_view, std::vector<NodeId>> ailing;
  for (const auto& [id, load] : health.brokers) {
    if (!status.image.is_online(id)) {
      ailing["down"].push_back(id);
    } else if (status.image.find_broker(id)->health == BrokerHealth::stalled) {
      ailing["stalled"].push_back(id);
    } else if (!status.answers.contains(id) && !status.is_stale()) {
      ailing["not answering"].push_back(id);
    }
  }
  std::vector<std::string> troubles;
  troubles.reserve(ailing.size());
  for (const auto& [ailment, ids] : ailing)
    troubles.push_back(
        fmt::format("{} {} {}", name_brokers(ids), ids.size() == 1 ? "is" : "are", ailment));
  if (status.is_outdated) troubles.emplace_back("the newest metadata could not be fetched");
  if (const std::int64_t count = health.partitions.under_replicated; count > 0)
    troubles.push_back(partitions_that(count, "is", "are") + " under-replicated");
  std::int64_t unsound = 0;
  status.image.for_each_partition([&](const PartitionRecord& record) {
    unsound += std::ssize(record.damaged) + std::ssize(record.full) + std::ssize(record.offline);
  });
  if (unsound > 0)
    troubles.push_back(counted(unsound, "replica") + " on a damaged, full or failed disk");
  if (!status.quorum) return troubles;
  for (const QuorumMember& voter : status.quorum->voters) {
    if (!is_caught_up(*status.quorum, voter))
      troubles.push_back(fmt::format("controller {} is down or behind", voter.id));
  }
  return troubles;
}

template <std::size_t count>
std::string_view name_among(const std::array<std::string_view, count>& names, Enum auto value) {
  const auto index = static_cast<std::size_t>(static_cast<std::uint8_t>(value));
  return index < count ? names[index] : "unknown";
}

}  // namespace

PartitionState state_of(const PartitionRecord& record) {
  if (!record.leader) return PartitionState::offline;
  if (std::ssize(record.isr) < record.min_isr) return PartitionState::under_min_isr;
  return record.isr.size() < replication_factor_of(record) ? PartitionState::under_replicated
                                                           : PartitionState::healthy;
}

std::vector<const PartitionRecord*> troubled_among(std::vector<const PartitionRecord*> records) {
  std::erase_if(records,
                [](const auto* record) { return state_of(*record) == PartitionState::healthy; });
  std::ranges::stable_sort(records, std::greater{},
                           [](const auto* record) { return state_of(*record); });
  return records;
}

std::string_view name_of(PartitionState state) {
  return name_among<4>({"healthy", "under_replicated", "under_min_isr", "offline"}, state);
}
std::string_view name_of(BrokerState state) {
  return name_among<3>({"fenced", "active", "stopping"}, state);
}
std::string_view name_of(BrokerHealth health) {
  return name_among<3>({"healthy", "on_probation", "stalled"}, health);
}
std::string_view name_of(ReplicaCondition condition) {
  return name_among<4>({"sound", "damaged", "full", "offline"}, condition);
}
std::string_view name_of(ClusterHealth::Grade grade) {
  return name_among<3>({"healthy", "degraded", "critical"}, grade);
}

void PartitionTally::add(const PartitionRecord& record) {
  const PartitionState state = state_of(record);
  ++total;
  if (is_being_reassigned(record)) ++moving;
  if (state == PartitionState::offline) {
    ++offline;
    return;
  }
  if (state != PartitionState::healthy) ++under_replicated;
  if (state == PartitionState::under_min_isr) ++under_min_isr;
  if (std::ssize(record.isr) == record.min_isr) ++at_min_isr;
}

ClusterHealth health_of(const ClusterStatus& status) {
  ClusterHealth health;
  status.image.for_each_broker(
      [&](const BrokerRecord& broker) { health.brokers[broker.description.id]; });
  status.image.for_each_partition([&](const PartitionRecord& record) {
    health.partitions.add(record);
    for (const NodeId id : record.replicas) {
      BrokerLoad* load = find_in(health.brokers, id);
      if (load == nullptr) continue;
      ++load->replicas;
      if (!contains(record.isr, id) && !contains(record.adding, id)) ++load->out_of_sync;
      if (record.leader != id) continue;
      load->led.add(record);
      if (record.replicas.front() != id) ++load->not_preferred;
    }
  });

  const auto critical = critical_troubles(status, health.partitions);
  const auto lesser = lesser_troubles(status, health);
  if (!lesser.empty()) health.grade = ClusterHealth::Grade::degraded;
  if (!critical.empty()) health.grade = ClusterHealth::Grade::critical;
  health.summary = join(united(critical, lesser), "; ");
  if (health.summary.empty()) health.summary = "every replica is in sync";
  return health;
}

std::optional<std::string> still_catching_up(const Image& image, NodeId broker) {
  std::int64_t behind = 0;
  image.for_each_partition([&](const PartitionRecord& record) {
    // A leaderless partition may be waiting for a broker that starts only once this one is ready.
    if (record.leader && contains(record.replicas, broker) && !contains(record.isr, broker) &&
        !contains(record.adding, broker) && may_join_isr(image, record, broker))
      ++behind;
  });
  if (behind == 0) return std::nullopt;
  return fmt::format("broker {} is outside the ISR of {}", broker, counted(behind, "partition"));
}

}  // namespace paceline
