#include "admin/doctor.h"

#include <set>

#include "admin/health.h"
#include "admin/topic_report.h"
#include "admin/transaction_findings.h"
#include "admin/wording.h"
#include "base/ranges.h"
#include "base/text.h"
#include "metadata/describe_change.h"

namespace paceline {
namespace {

constexpr std::int64_t recent_ms = std::int64_t{10} * 60 * 1000;
constexpr std::int64_t flapping_evictions = 3;
constexpr std::int64_t shortest_safe_lag_ms = 5000;
constexpr std::int64_t longest_safe_lag_ms = 60'000;

class Doctor {
 public:
  Doctor(const ClusterStatus& status, std::string_view servers, const IdFilter& may_name)
      : status_(status),
        image_(status.image),
        servers_(shell_word(servers)),
        about_transactions_(transaction_findings(status, servers_, may_name)) {
    std::set<std::string> racks;
    image_.for_each_broker([&](const BrokerRecord& broker) {
      if (image_.is_drained(broker.description.id)) return;
      ++brokers_;
      if (broker.description.rack) racks.insert(*broker.description.rack);
    });
    racks_ = racks.size();
    for (const auto& [id, answer] : status.answers) {
      for (const WeakWrite& write : answer.weak_writes) {
        if (!older_than(write.time, answer.time, recent_ms))
          weak_writes_[{write.topic, write.acks}] = &write;
      }
    }
  }

  void examine(const Topic& topic) {
    const TopicTolerance& tolerance = diagnosis_.topics.emplace_back(tolerance_of(image_, topic));
    const auto partitions = partitions_by_name(image_, &topic);
    check_availability(topic, partitions);
    check_replication(topic, tolerance.replication_factor,
                      static_cast<std::size_t>(tolerance.min_isr));
    if (allows_unclean_election(image_, topic)) {
      flag("unclean_election", Severity::critical, topic,
           "unclean election is on, so a replica that lacks acknowledged records may lead",
           alter(topic, "unclean.leader.election.enable=false"));
    }
    check_racks(topic, partitions);
    check_flapping(topic, partitions);
    check_producers(topic);
    std::ranges::move(about_transactions_[topic.id], std::back_inserter(diagnosis_.findings));
  }

  // Every topic depends on this.
  void check_active_controller() {
    if (status_.has_controller()) return;
    flag_cluster("no_controller", Severity::critical,
                 status_.is_stale() ? "no broker answers, so the controllers' state is unknown"
                                    : "no controller is active, so no leader can be replaced and "
                                      "no broker can start",
                 "start a majority of the controllers; if their disks are lost, see: paceline "
                 "controllers restore --help");
  }

  void examine_cluster() {
    check_lag_time();
    if (status_.quorum) {
      check_voters(*status_.quorum);
    } else if (status_.has_controller()) {
      flag_cluster("controller_silent", Severity::warning,
                   "the active controller does not answer, so the voters' state is unknown",
                   fmt::format("paceline cluster status --bootstrap-server {}", servers_));
    }
  }

  Diagnosis finish() && {
    std::ranges::stable_sort(diagnosis_.findings, std::greater{}, &Finding::severity);
    return std::move(diagnosis_);
  }

 private:
  using Partitions = std::vector<const PartitionRecord*>;

  void flag(std::string_view check, Severity severity, const Topic& topic, std::string problem,
            std::string remedy) {
    diagnosis_.findings.push_back(
        {check, severity, topic.name, std::move(problem), std::move(remedy)});
  }

  void flag_cluster(std::string_view check, Severity severity, std::string problem,
                    std::string remedy) {
    diagnosis_.findings.push_back(
        {check, severity, std::nullopt, std::move(problem), std::move(remedy)});
  }

  void check_voters(const QuorumStatus& quorum) {
    const auto voters = std::ssize(quorum.voters);
    const auto live = std::ranges::count_if(
        quorum.voters, [&](const QuorumMember& voter) { return is_caught_up(quorum, voter); });
    for (const QuorumMember& voter : quorum.voters) {
      if (is_caught_up(quorum, voter)) continue;
      flag_cluster("controller_down", Severity::warning,
                   fmt::format("controller {} is down or behind, which leaves {} of {}, and {} "
                               "must run",
                               voter.id, live, voters, voters / 2 + 1),
                   fmt::format("start node {}, with an empty disk if its own is lost", voter.id));
    }
    if (voters >= 3) return;
    flag_cluster("few_controllers", Severity::info,
                 fmt::format("with {}, no leader can be replaced while one is down",
                             counted(voters, "controller")),
                 // Only a lone voter can be grown.
                 voters == 1 ? "stop it, name three voters in its FILE, and run: paceline "
                               "controllers grow FILE"
                             : "rebuild the quorum with three voters; see: paceline controllers "
                               "restore --help");
  }

  std::string command(std::string_view name, const Topic& topic, std::string_view rest = "") const {
    return fmt::format("paceline {} --bootstrap-server {} --topic {}{}{}", name, servers_,
                       shell_word(topic.name), rest.empty() ? "" : " ", rest);
  }
  std::string alter(const Topic& topic, std::string_view setting) const {
    return command("configs", topic, fmt::format("--alter --add-config {}", setting));
  }

  void check_availability(const Topic& topic, const Partitions& partitions) {
    const PartitionRecord& worst =
        *std::ranges::max(partitions, {}, [](const auto* record) { return state_of(*record); });
    const PartitionState state = state_of(worst);
    if (state == PartitionState::healthy) return;
    const auto count =
        std::ranges::count(partitions, state, [](const auto* record) { return state_of(*record); });
    const std::string which = fmt::format("--partition {}", worst.id.index);
    const std::string lacking =
        name_brokers(without(without(worst.replicas, worst.adding), worst.isr));
    const auto problem = [&](std::string_view ailment) {
      return fmt::format("{} {}; partition {} lacks {}", counted(count, "partition"), ailment,
                         worst.id.index, lacking);
    };
    if (state == PartitionState::offline)
      return flag("offline", Severity::critical, topic, problem("without a leader"),
                  command("cluster recover", topic, which));
    const bool stops_writes = state == PartitionState::under_min_isr;
    flag(name_of(state), stops_writes ? Severity::critical : Severity::warning, topic,
         problem(stops_writes ? "below min ISR, refusing acks=all writes" : "under-replicated"),
         command("explain", topic, which));
  }

  void check_replication(const Topic& topic, std::size_t replicas, std::size_t min_isr) {
    const std::string widen = command("cluster rebalance", topic, "--replication-factor 3");
    const std::string caveat =
        replicas < 3 && brokers_ < 3 ? "; the cluster needs three brokers first" : "";
    if (replicas == 1) {
      flag("replication_factor_one", Severity::critical, topic,
           "it has one replica, so one failed disk loses it" + caveat, widen);
    } else if (min_isr == 1) {
      flag("min_isr_one", Severity::warning, topic,
           fmt::format("min ISR is 1 with {} replicas, so an acknowledged record may be on one "
                       "broker only{}",
                       replicas, caveat),
           (replicas < 3 ? widen + " && " : "") + alter(topic, "min.insync.replicas=2"));
    } else if (min_isr == replicas) {
      flag(
          "min_isr_equals_replicas", Severity::warning, topic,
          fmt::format("min ISR equals its {} replicas, so any restart stops acks=all writes{}",
                      replicas, caveat),
          replicas < 3 ? widen : alter(topic, fmt::format("min.insync.replicas={}", replicas - 1)));
    }
  }

  void check_racks(const Topic& topic, const Partitions& partitions) {
    std::int64_t sharing = 0;
    bool could_spread = false;
    for (const PartitionRecord* record : partitions) {
      const auto replicas = without(record->replicas, record->removing);
      const auto racks = rack_sizes(image_, replicas);
      if (!racks || racks->size() == replicas.size()) continue;
      ++sharing;
      could_spread |= racks->size() < racks_;
    }
    if (sharing == 0) return;
    flag("shared_rack", could_spread ? Severity::warning : Severity::info, topic,
         fmt::format("replicas share a rack in {}{}", counted(sharing, "partition"),
                     could_spread ? "" : "; the cluster needs a broker in another rack first"),
         command("cluster rebalance", topic));
  }

  void check_flapping(const Topic& topic, const Partitions& partitions) {
    std::map<NodeId, std::pair<std::int64_t, const HistoryEvent*>> worst;
    for (const PartitionRecord* record : partitions) {
      std::map<NodeId, std::int64_t> evictions;
      for (const HistoryEvent* event : image_.history().of(record->id)) {
        if (older_than(event->time, status_.time, recent_ms) ||
            event->cause == ChangeCause::broker_stopping)
          continue;
        for (const NodeId id : evicted_by(*event)) {
          if (++evictions[id] > worst[id].first) worst[id] = {evictions[id], event};
        }
      }
    }
    for (const auto& [id, flaps] : worst) {
      const auto& [count, latest] = flaps;
      if (count < flapping_evictions) continue;
      flag("flapping_isr", Severity::warning, topic,
           fmt::format("broker {} left the ISR of partition {} {} times in ten minutes (last: {}); "
                       "until it is mended, it should lead nothing",
                       id, latest->partition.index, count, story_of(*latest).why),
           fmt::format("paceline cluster drain {} --bootstrap-server {}", id, servers_));
    }
  }

  void check_producers(const Topic& topic) {
    for (const std::int16_t acks : std::array<std::int16_t, 2>{0, 1}) {
      const auto* write = find_in(weak_writes_, std::pair{topic.id, acks});
      if (write == nullptr) continue;
      flag("weak_acks", Severity::warning, topic,
           fmt::format(
               "client {} wrote with acks={} at {} UTC, and a failover can lose such records",
               quoted((*write)->client_id), acks, time_of_day((*write)->time)),
           "set acks=all in that producer");
    }
  }

  void check_lag_time() {
    std::map<std::int64_t, std::vector<NodeId>> risky;
    for (const auto& [id, answer] : status_.answers) {
      if (answer.lag_limit_ms < shortest_safe_lag_ms || answer.lag_limit_ms > longest_safe_lag_ms)
        risky[answer.lag_limit_ms].push_back(id);
    }
    for (const auto& [millis, ids] : risky) {
      flag_cluster(
          "lag_time", Severity::warning,
          fmt::format("replica.lag.time.max.ms is {} on {}, so {}", millis_in_words(millis),
                      name_brokers(ids),
                      millis < shortest_safe_lag_ms
                          ? "a short pause evicts a follower"
                          : "one slow follower can hold up acks=all writes that long"),
          "restart each with: paceline serve FILE --override replica.lag.time.max.ms=30000");
    }
  }

  const ClusterStatus& status_;
  const Image& image_;
  std::string servers_;
  std::map<Uuid, std::vector<Finding>> about_transactions_;
  std::size_t brokers_ = 0;
  std::size_t racks_ = 0;
  std::map<std::pair<Uuid, std::int16_t>, const WeakWrite*> weak_writes_;
  Diagnosis diagnosis_;
};

Json tolerance_report(const Tolerance& tolerance) {
  return {{"without_loss", tolerance.without_loss},
          {"without_stopping_writes", tolerance.without_stopping_writes}};
}

}  // namespace

Diagnosis diagnose(const ClusterStatus& status, std::string_view servers, const Topic* only,
                   const IdFilter& may_name) {
  Doctor doctor(status, servers, may_name);
  doctor.check_active_controller();
  if (only != nullptr) {
    doctor.examine(*only);
  } else {
    doctor.examine_cluster();
    status.image.for_each_topic([&](const Topic& topic) { doctor.examine(topic); });
  }
  return std::move(doctor).finish();
}

Json diagnosis_report(const Diagnosis& diagnosis) {
  Json topics = Json::array();
  for (const TopicTolerance& entry : diagnosis.topics) {
    topics.push_back({{"name", entry.topic->name},
                      {"replication_factor", entry.replication_factor},
                      {"min_isr", entry.min_isr},
                      {"brokers", tolerance_report(entry.brokers)},
                      {"racks", entry.racks ? tolerance_report(*entry.racks) : Json()}});
  }
  Json findings = Json::array();
  for (const Finding& finding : diagnosis.findings) {
    findings.push_back({{"check", finding.check},
                        {"severity", name_of(finding.severity)},
                        {"topic", finding.topic},
                        {"problem", finding.problem},
                        {"remedy", finding.remedy}});
  }
  return {{"topics", std::move(topics)}, {"findings", std::move(findings)}};
}

}  // namespace paceline
