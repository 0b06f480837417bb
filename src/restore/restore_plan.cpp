#include "restore/restore_plan.h"

#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "controller/internal_topic_plans.h"
#include "controller/partition_change.h"
#include "metadata/checked_apply.h"
#include "protocol/internal_topics.h"
#include "restore/generation.h"
#include "restore/log_choice.h"

namespace paceline {
namespace {

constexpr std::int64_t oldest_trusted_survey_ms = 3'600'000;
constexpr std::int32_t most_found_partitions = 1'000'000;

std::string age_text(Timestamp then, Timestamp now) {
  const std::int64_t seconds = std::max<std::int64_t>((raw(now) / 1000) - (raw(then) / 1000), 0);
  if (seconds < 120) return fmt::format("{} s", seconds);
  if (seconds < 7200) return fmt::format("{} minutes", seconds / 60);
  return fmt::format("{} hours", seconds / 3600);
}

// What the brokers hold of one topic.
struct FoundTopic {
  std::string name;
  std::map<std::int32_t, LogCopies> partitions;
  std::set<NodeId> holders;
  Timestamp newest_record = no_timestamp;

  std::size_t most_copies() const {
    std::size_t most = 0;
    for (const auto& [index, copies] : partitions) most = std::max(most, copies.size());
    return most;
  }
};

class RestorePlanner {
 public:
  RestorePlanner(const RestoreEvidence& evidence, Timestamp now) : evidence_(evidence), now_(now) {}

  Result<RestorePlan> run() && {
    TRY(choose_backup());
    TRY(read_surveys());
    TRY(begin_generation());
    restore_brokers();
    TRY(leave_out_topics());
    settle_names();
    for (const auto& [id, found] : found_) adopt_topic(id, found);
    const Image known = plan_.image;
    known.for_each_topic([this](const Topic& topic) { restore_topic(topic); });
    // No controller must be handed metadata that it would refuse.
    plan_.image = TRY(checked_apply({}, plan_.image.snapshot(), plan_.image.index()));
    return std::move(plan_);
  }

 private:
  void put(const MetadataDelta& delta) { plan_.image.apply(delta, plan_.image.index()); }

  Result<> note_cluster(const std::string& id) {
    if (!cluster_id_.empty() && cluster_id_ != id) {
      return failure("the backups and surveys are of different clusters, {} and {}",
                     printable(cluster_id_), printable(id));
    }
    cluster_id_ = id;
    return {};
  }

  Result<> choose_backup() {
    const Backup* newest = nullptr;
    for (const Backup& backup : evidence_.backups) {
      TRY(note_cluster(backup.image.cluster().id));
      if (newest == nullptr || backup.image.index() > newest->image.index()) newest = &backup;
    }
    if (newest == nullptr) {
      plan_.notes.emplace_back(
          "There is no backup, so every setting that was changed live is lost, and no broker is "
          "known but those surveyed.");
      return {};
    }
    old_ = newest->image;
    plan_.notes.push_back(fmt::format(
        "Settings and deletions are as of metadata index {}, copied {} ago. A retention that was "
        "raised after that index is low again.",
        old_.index(), age_text(newest->taken_at, now_)));
    return {};
  }

  Result<> read_surveys() {
    if (evidence_.surveys.empty()) return failure("a restore needs the brokers' surveys");
    for (const BrokerSurvey& survey : evidence_.surveys) {
      if (survey.cluster_id) TRY(note_cluster(*survey.cluster_id));
      if (!surveys_.emplace(survey.broker, &survey).second)
        return failure("there are two surveys of broker {}", survey.broker);
      const BrokerRecord* record = old_.find_broker(survey.broker);
      if (record != nullptr && record->description.started_at > survey.taken_at)
        return failure("broker {} has run since its survey; survey it again", survey.broker);
      if (older_than(survey.taken_at, now_, oldest_trusted_survey_ms)) {
        plan_.risks.push_back(fmt::format(
            "The survey of broker {} is {} old. If the broker has served since, what it was given "
            "meanwhile may be lost: survey it again.",
            survey.broker, age_text(survey.taken_at, now_)));
      }
      for (const SurveyedLog& log : survey.logs) TRY(note_log(survey.broker, log));
    }
    if (cluster_id_.empty()) return failure("none of these brokers has ever joined a cluster");
    return {};
  }

  Result<> note_log(NodeId broker, const SurveyedLog& log) {
    if (log.partition.index < 0 || log.partition.index >= most_found_partitions) {
      return failure("broker {} holds a partition {} of {}, which cannot be", broker,
                     log.partition.index, quoted(log.topic));
    }
    FoundTopic& found = found_[log.partition.topic];
    found.name = log.topic;
    found.partitions[log.partition.index][broker] = &log;
    found.holders.insert(broker);
    found.newest_record = std::max(found.newest_record, log.max_timestamp);
    if (!log.epochs.empty()) note_epoch(log.epochs.back().epoch);
    return {};
  }

  void note_epoch(LeaderEpoch epoch) {
    newest_generation_ = std::max(newest_generation_, generation_of_epoch(raw(epoch)));
  }

  Result<> begin_generation() {
    newest_generation_ = std::max(newest_generation_, generation_of(old_));
    old_.for_each_partition(
        [&](const PartitionRecord& record) { note_epoch(record.leader_epoch); });
    for (const auto& [id, survey] : surveys_)
      newest_generation_ = std::max(newest_generation_, Generation{survey->generation});
    plan_.image = moved_to(TRY(generation_after(newest_generation_)), old_);
    ClusterRecord cluster = plan_.image.cluster();
    if (cluster.id.empty()) cluster.format_level = first_format_level;
    cluster.id = cluster_id_;
    if (cluster.operation && cluster.operation->state == OperationState::running) {
      cluster.operation->state = OperationState::cancelled;
      plan_.notes.emplace_back("The rebalance or decommission that was running is cancelled.");
    }
    put({.cluster = cluster});
    return {};
  }

  // No process is registered, so one that is still running is refused. A broker's epoch matches
  // its `clean-stop` file only if it has not run since the survey.
  void restore_brokers() {
    std::map<NodeId, BrokerDescription> brokers;
    for (const auto& [id, survey] : surveys_) brokers[id] = {.id = id, .shard_count = 1};
    old_.for_each_broker(
        [&](const BrokerRecord& broker) { brokers[broker.description.id] = broker.description; });
    for (auto& [id, description] : brokers) {
      description.incarnation = {};
      BrokerRecord record{.description = description,
                          .epoch = BrokerEpoch{raw(plan_.image.index())},
                          .state = BrokerState::fenced};
      if (const auto* survey = find_in(surveys_, id)) {
        record.epoch = (*survey)->clean_stop_epoch.value_or(record.epoch);
      } else {
        unseen_.push_back(id);
        plan_.risks.push_back(fmt::format(
            "Broker {} has not been surveyed. Records and topics that only it holds are lost, even "
            "if it returns.",
            id));
      }
      put({.brokers = {record}});
    }
  }

  void drop_topic(Uuid id) {
    found_.erase(id);
    if (plan_.image.find_topic(id) != nullptr) put({.removed_topics = {id}});
  }

  Result<> leave_out_topics() {
    for (const Uuid id : evidence_.left_out) {
      if (!found_.contains(id) && old_.find_topic(id) == nullptr)
        return failure("no backup or survey has a topic with the id {}", id.to_string());
      drop_topic(id);
    }
    return {};
  }

  // A topic may have been deleted and created again, and a broker that was down has the old one.
  void settle_names() {
    std::map<std::string, std::vector<Uuid>> claims;
    for (const auto& [id, found] : found_) claims[found.name].push_back(id);
    for (const auto& [name, ids] : claims) {
      const Uuid winner = std::ranges::max(ids, {}, [&](Uuid id) {
        return std::pair{found_.at(id).most_copies(), found_.at(id).newest_record};
      });
      for (const Uuid id : without(ids, {winner})) {
        plan_.risks.push_back(fmt::format(
            "Two topics are named {}. {} on brokers [{}] is kept, and {} on [{}] is taken for "
            "deleted and set aside. Leave out the first if that is wrong.",
            printable(name), winner.to_string(), join(found_.at(winner).holders), id.to_string(),
            join(found_.at(id).holders)));
        drop_topic(id);
      }
      if (const Topic* old = plan_.image.find_topic(name); old != nullptr && old->id != winner)
        drop_topic(old->id);
    }
  }

  void adopt_topic(Uuid id, const FoundTopic& found) {
    const std::int32_t count = found.partitions.rbegin()->first + 1;
    if (const Topic* known = plan_.image.find_topic(id)) {
      if (known->partition_count >= count) return;
      TopicRecord record = known->record();
      plan_.notes.push_back(fmt::format("{} has grown from {} partitions to {}.", record.name,
                                        record.partition_count, count));
      record.partition_count = count;
      return put({.topics = {record}});
    }
    if (found.name == transactions_topic) {
      ClusterRecord cluster = plan_.image.cluster();
      cluster.format_level = std::max(cluster.format_level, transactions_format_level);
      put({.cluster = cluster});
    }
    if (const InternalTopicPlan* internal = plan_of_internal_topic(found.name))
      return put({.topics = {{id, found.name, count,
                              to_list(internal->topic_settings(plan_.image.cluster_layers()))}}});
    // The defaults could delete what its own settings kept.
    const Properties keep_everything{
        {"cleanup.policy", "delete"}, {"retention.bytes", "-1"}, {"retention.ms", "-1"}};
    put({.topics = {{id, found.name, count, to_list(keep_everything)}}});
    plan_.notes.push_back(fmt::format(
        "{} ({}) is in no backup, and is adopted with {} partitions and {} replicas. It keeps "
        "every record until it is given its settings again.",
        printable(found.name), id.to_string(), count, found.most_copies()));
  }

  // Whoever holds a copy stays a replica, so that none is deleted.
  std::vector<NodeId> replicas_of(PartitionId id, const LogCopies& copies,
                                  std::size_t factor) const {
    std::vector<NodeId> holders;
    for (const auto& [broker, log] : copies) holders.push_back(broker);
    std::vector<NodeId> order;
    if (const PartitionRecord* old = old_.find_partition(id)) {
      order = united(old->replicas, holders);
    } else {
      for (const auto& [broker, survey] : surveys_) order.push_back(broker);
      std::ranges::rotate(order, order.begin() + (id.index % std::ssize(order)));
    }
    for (const NodeId broker : order) {
      if (holders.size() < factor) holders = united(holders, {broker});
    }
    return without(order, without(order, holders));
  }

  void restore_topic(const Topic& topic) {
    const FoundTopic nothing;
    const FoundTopic& found = found_.contains(topic.id) ? found_.at(topic.id) : nothing;
    std::vector<std::int32_t> short_of_copies;
    std::vector<std::int32_t> uneven;
    for (std::int32_t index = 0; index < topic.partition_count; ++index) {
      const PartitionRecord* old = old_.find_partition({topic.id, index});
      const LogCopies copies =
          found.partitions.contains(index) ? found.partitions.at(index) : LogCopies{};
      const std::size_t factor = old != nullptr ? replication_factor_of(*old) : found.most_copies();
      PartitionRecord record{.id = {topic.id, index},
                             .replicas = replicas_of({topic.id, index}, copies, factor),
                             .leader_epoch = first_leader_epoch_of(generation_of(plan_.image)),
                             .epoch = old != nullptr ? successor(old->epoch) : PartitionEpoch{},
                             .cause = ChangeCause::broker_restarted,
                             .deleted_below = old != nullptr ? old->deleted_below : Offset{}};
      record.min_isr = effective_min_isr(plan_.image, topic, record.replicas.size());
      name_eligible(record, copies);
      if (record.replicas.size() >= copies.size() + static_cast<std::size_t>(record.min_isr))
        short_of_copies.push_back(index);
      if (record.elr != record.replicas) uneven.push_back(index);
      put({.partitions = {record}});
      if (old != nullptr && old->leader) note_gap_in_history(*old, record);
    }
    if (found.partitions.empty()) {
      plan_.risks.push_back(fmt::format(
          "No surveyed broker holds {} ({}). If it was deleted after the backup, leave it out. If "
          "not, its records are lost unless its brokers return.",
          topic.name, topic.id.to_string()));
    } else if (!short_of_copies.empty()) {
      plan_.risks.push_back(fmt::format(
          "Partitions [{}] of {} lack as many copies as their min ISR, so those that are left may "
          "not have all that was acknowledged.",
          join(short_of_copies), topic.name));
    }
    if (!uneven.empty() && plan_.image.topic_layers(topic).flag("unclean.leader.election.enable")) {
      plan_.risks.push_back(fmt::format(
          "{} allows unclean elections, so in partitions [{}] a replica that is behind may lead "
          "if its broker starts first.",
          topic.name, join(uneven)));
    }
  }

  void note_gap_in_history(const PartitionRecord& old, const PartitionRecord& record) {
    put({.events = {
             {.serial = plan_.image.history().totals().last_serial + 1,
              .time = now_,
              .partition = record.id,
              .cause = record.cause,
              .old_leader = old.leader,
              .leader_epoch = record.leader_epoch,
              .old_isr = old.isr,
              .min_isr = record.min_isr,
              .remark = "the metadata was restored, and changes since its backup are unknown"}}});
  }

  // There is no leader and no ISR. The usual election takes over from the ELR.
  void name_eligible(PartitionRecord& record, const LogCopies& copies) {
    const std::vector<NodeId> surveyed = without(record.replicas, unseen_);
    if (copies.empty()) {
      // Rather than begin again at offset 0, it waits for those that may still have it.
      record.last_known = without(record.replicas, surveyed);
      if (record.last_known.empty()) record.elr = record.replicas;
      return;
    }
    const LogChoice choice =
        choose_log(copies, record.replicas.size() - surveyed.size(), record.min_isr);
    record.elr = without(record.replicas, without(record.replicas, choice.whole));
    for (const LogSacrifice& lost : choice.sacrifices) {
      plan_.risks.push_back(fmt::format(
          "{}: the log of brokers [{}] is kept, and lacks offsets {} to {} of broker {}, {}.",
          plan_.image.name_of(record.id), join(record.elr), lost.from, lost.end - 1, lost.broker,
          lost.was_committed ? "of which at least the first was committed"
                             : "which may have been acknowledged"));
    }
  }

  const RestoreEvidence& evidence_;
  Timestamp now_;
  Image old_;
  std::string cluster_id_;
  Generation newest_generation_{};
  std::map<NodeId, const BrokerSurvey*> surveys_;
  std::vector<NodeId> unseen_;
  std::map<Uuid, FoundTopic> found_;
  RestorePlan plan_;
};

}  // namespace

Result<RestorePlan> plan_restore(const RestoreEvidence& evidence, Timestamp now) {
  return RestorePlanner(evidence, now).run();
}

}  // namespace paceline
