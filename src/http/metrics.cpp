#include "http/metrics.h"

#include "admin/event_story.h"
#include "admin/group_report.h"
#include "admin/health.h"
#include "base/ranges.h"
#include "http/metric_page.h"
#include "inspection/own_requests.h"
#include "inspection/replica_status.h"
#include "metadata/operation.h"
#include "protocol/served_requests.h"

namespace paceline {
namespace {

// These are given even when they are zero, or increase() would miss the first of each.
constexpr std::array evicting_causes{ChangeCause::follower_lagged, ChangeCause::follower_silent,
                                     ChangeCause::broker_died,     ChangeCause::broker_silent,
                                     ChangeCause::broker_stopping, ChangeCause::broker_restarted,
                                     ChangeCause::broker_stalled,  ChangeCause::leader_unreachable,
                                     ChangeCause::disk_full,       ChangeCause::replica_offline};

void add_history_metrics(MetricPage& page, const HistoryTotals& totals) {
  std::map<std::string_view, std::int64_t> shrinks;
  for (const ChangeCause cause : evicting_causes) shrinks[name_of(cause)] = 0;
  for (std::size_t cause = 0; cause < totals.shrinks.size(); ++cause) {
    if (totals.shrinks[cause] > 0)
      shrinks[name_of(static_cast<ChangeCause>(cause))] += totals.shrinks[cause];
  }
  for (const auto& [cause, count] : shrinks)
    page.counter("cluster_isr_shrinks_total", "Times that an ISR lost a replica.", count,
                 {{"cause", std::string{cause}}});
  page.counter("cluster_isr_expands_total", "Times that an ISR gained a replica.",
               totals.expansions);
  page.counter("cluster_leader_elections_total", "Times that a partition got a new leader.",
               totals.elections);
  page.counter("cluster_unclean_elections_total",
               "Elections that may have lost acknowledged records.", totals.unclean_elections);
  page.counter("cluster_best_log_elections_total",
               "Elections after every replica stopped uncleanly.", totals.best_log_elections);
}

void add_cluster_metrics(MetricPage& page, const Image& image, const PartitionTally& tally) {
  page.gauge("cluster_partitions", "Partitions of all topics.", tally.total);
  page.gauge("cluster_offline_partitions", "Partitions without a leader.", tally.offline);
  page.gauge("cluster_metadata_index", "How far this node has followed the metadata log.",
             raw(image.index()));
  page.gauge("cluster_controller_epoch", "Rises with each change of the active controller.",
             image.cluster().controller_epoch);
  page.gauge("cluster_operation_running", "Whether a rebalance or decommission is running.",
             running_operation(image) != nullptr);
  std::map<BrokerState, int> brokers{
      {BrokerState::active, 0}, {BrokerState::stopping, 0}, {BrokerState::fenced, 0}};
  image.for_each_broker([&](const BrokerRecord& broker) { ++brokers[broker.state]; });
  for (const auto& [state, count] : brokers)
    page.gauge("cluster_brokers", "Registered brokers.", count,
               {{"state", std::string{name_of(state)}}});
  add_history_metrics(page, image.history().totals());
}

void add_load_metrics(MetricPage& page, const BrokerLoad& load) {
  page.gauge("replicas", "Replicas on this broker.", load.replicas);
  page.gauge("out_of_sync_replicas", "Replicas on this broker that are outside their ISR.",
             load.out_of_sync);
  page.gauge("leader_partitions", "Partitions that this broker leads.", load.led.total);
  page.gauge("non_preferred_partitions", "Led partitions that prefer another leader.",
             load.not_preferred);
  page.gauge("under_replicated_partitions", "Led partitions with a replica outside the ISR.",
             load.led.under_replicated);
  page.gauge("at_min_isr_partitions", "Led partitions with exactly min ISR replicas in sync.",
             load.led.at_min_isr);
  page.gauge("under_min_isr_partitions", "Led partitions that refuse acks=all writes.",
             load.led.under_min_isr);
  page.gauge("reassigning_partitions", "Led partitions whose replicas are moving.",
             load.led.moving);
}

void add_activity_metrics(MetricPage& page, const InspectBrokerResponse& broker) {
  const BrokerTotals& totals = broker.totals;
  page.gauge("broker_has_controller", "Whether this broker is in touch with an active controller.",
             broker.has_controller);
  page.counter("produced_bytes_total", "Bytes appended as leader.", totals.bytes_in);
  page.counter("produced_records_total", "Records appended as leader.", totals.records_in);
  page.counter("consumed_bytes_total", "Bytes sent to consumers.", totals.bytes_out);
  page.counter("damage_found_total", "Times that a replica found damage in its log.",
               totals.damage_found);
  page.counter("repairs_total", "Times that damage was mended from another replica.",
               totals.repairs);

  std::map<std::int16_t, std::string_view> names;
  const auto learn = [&]<typename Request>() { names[Request::api.key] = Request::api.name; };
  for_each_served_request(learn);
  for_each_own_request(learn);
  for (const auto& [key, latencies] : totals.requests)
    page.histogram("request_duration_seconds", "From a request's arrival to its reply.", latencies,
                   {{"request", std::string{names[key]}}});
  for (const auto& [operation, latencies] : {std::pair{"append", &totals.appends},
                                             {"flush", &totals.flushes},
                                             {"cold_read", &totals.cold_reads}})
    page.histogram("disk_duration_seconds", "Time taken by the disk.", *latencies,
                   {{"operation", operation}});

  for (const auto& directory : broker.directories) {
    const Labels labels{{"directory", directory.path}};
    page.gauge("disk_failed", "Whether the log directory has failed.", directory.has_failed,
               labels);
    if (directory.available < 0) continue;
    page.gauge("disk_free_bytes", "Free space for the log directory.", directory.available, labels);
    page.gauge("disk_capacity_bytes", "Size of the log directory's file system.",
               directory.capacity, labels);
  }
}

void add_transaction_metrics(MetricPage& page, const InspectBrokerResponse& broker) {
  const BrokerTotals& totals = broker.totals;
  page.gauge("open_transactions", "Transactions that this broker coordinates and has not ended.",
             broker.transactions.size());
  for (const auto& [outcome, count] : {std::pair{"committed", totals.transactions_committed},
                                       {"aborted", totals.transactions_aborted}})
    page.counter("transactions_total", "Transactions that this broker ended as coordinator.", count,
                 {{"outcome", outcome}});
  page.counter("transaction_timeouts_total", "Transactions that it aborted for taking too long.",
               totals.transactions_timed_out);
  Timestamp oldest = broker.time;
  for (const ReplicaStatus& replica : broker.replicas) {
    for (const OpenTransaction& open : replica.oldest_transactions)
      oldest = std::min(oldest, open.began_at);
  }
  page.gauge("oldest_transaction_seconds",
             "The age of the oldest open transaction in a led partition.",
             static_cast<double>(raw(broker.time) - raw(oldest)) / 1000);
}

double lag_seconds(const ReplicaStatus::Follower& follower) {
  return static_cast<double>(std::max<std::int64_t>(follower.lag_ms, 0)) / 1000;
}

void add_worst_lags(MetricPage& page, const InspectBrokerResponse& broker) {
  std::map<NodeId, std::pair<std::optional<std::int64_t>, double>> worst;
  for (const ReplicaStatus& replica : broker.replicas) {
    for (const auto& follower : replica.followers) {
      auto& [records, seconds] = worst[follower.id];
      if (follower.end) records = std::max(records.value_or(0), replica.end - *follower.end);
      seconds = std::max(seconds, lag_seconds(follower));
    }
  }
  for (const auto& [id, lag] : worst) {
    const Labels labels{{"follower", std::to_string(raw(id))}};
    if (lag.first)
      page.gauge("follower_max_lag_records", "The follower's worst lag behind this broker.",
                 *lag.first, labels);
    page.gauge("follower_max_lag_seconds", "The age of the oldest append that the follower lacks.",
               lag.second, labels);
  }
}

void add_partition_metrics(MetricPage& page, const Image& image, const ReplicaStatus& replica) {
  const Topic* topic = image.find_topic(replica.partition.topic);
  if (topic == nullptr) return;
  Labels labels{{"topic", topic->name}, {"partition", std::to_string(replica.partition.index)}};
  page.gauge("partition_size_bytes", "Size of this broker's replica.", replica.bytes, labels);
  if (!replica.leads) return;
  page.gauge("partition_end_offset", "The next offset that the leader will assign.",
             raw(replica.end), labels);
  page.gauge("partition_high_watermark", "The offset below which records are committed.",
             raw(replica.high_watermark), labels);
  page.gauge("partition_stable_offset", "The offset below which no transaction is open.",
             raw(stable_end_of(replica)), labels);
  labels.emplace_back("follower", "");
  for (const auto& follower : replica.followers) {
    labels.back().second = std::to_string(raw(follower.id));
    page.gauge("follower_lag_seconds", "The age of the first append that the follower lacks.",
               lag_seconds(follower), labels);
    if (!follower.end) continue;
    page.gauge("follower_lag_records", "Records that the follower lacks.",
               replica.end - *follower.end, labels);
    page.gauge("follower_lag_bytes", "Bytes that the follower lacks, roughly.", follower.lag_bytes,
               labels);
  }
}

void add_group_metrics(MetricPage& page, const ClusterStatus& leaders, const GroupStatus& group,
                       bool with_partitions) {
  std::int64_t total = 0;
  for (const auto& committed : group.offsets) {
    const auto lag = lag_of(leaders, committed);
    if (!lag) continue;
    total += *lag;
    if (!with_partitions) continue;
    page.gauge("consumer_lag_records", "Committed records beyond the group's offset.", *lag,
               {{"group", group.id},
                {"topic", leaders.image.find_topic(committed.partition.topic)->name},
                {"partition", std::to_string(committed.partition.index)}});
  }
  page.gauge("group_lag_records", "The group's lag over all partitions that have a leader.", total,
             {{"group", group.id}});
}

}  // namespace

std::string metrics_text(NodeId node, const ClusterStatus& own, const ClusterStatus& leaders,
                         bool with_partitions) {
  MetricPage page(node);
  const ClusterHealth health = health_of(own);
  add_cluster_metrics(page, own.image, health.partitions);
  const BrokerLoad* load = find_in(health.brokers, node);
  if (load == nullptr) return page.text();
  add_load_metrics(page, *load);

  const InspectBrokerResponse* broker = find_in(own.answers, node);
  page.gauge("broker_answering", "Whether this broker's shards reported in time.",
             broker != nullptr);
  if (broker == nullptr) return page.text();
  add_activity_metrics(page, *broker);
  add_transaction_metrics(page, *broker);
  add_worst_lags(page, *broker);
  for (const GroupStatus& group : broker->groups)
    add_group_metrics(page, leaders, group, with_partitions);
  if (with_partitions) {
    for (const ReplicaStatus& replica : broker->replicas)
      add_partition_metrics(page, own.image, replica);
  }
  return page.text();
}

}  // namespace paceline
