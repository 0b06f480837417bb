#include "protocol/internal_topics.h"
#include "sim/run/access_workload.h"
#include "sim/run/choose.h"
#include "sim/run/plan.h"

namespace paceline::sim {
namespace {

Hazard draw_hazard(Random& random, std::int32_t brokers) {
  const std::uint64_t roll = random.below(100);
  if (roll < 16) return Hazard::none;
  if (roll < 32) return Hazard::caches_with_flushing;
  if (roll < 72) return brokers > 1 ? Hazard::one_victim : Hazard::none;
  if (roll < 88)
    return brokers > 1 ? Hazard::one_victim_with_flushing : Hazard::caches_with_flushing;
  return roll < 94 ? Hazard::losses_anywhere : Hazard::unclean_election;
}

Timing draw_timing(Random& random) {
  return {.wakeup = one_of<Duration>(random, {20us, 200us, 1ms}),
          .job = one_of<Duration>(random, {200us, 2ms, 10ms}),
          .latency = one_of<Duration>(random, {200us, 1ms, 5ms}),
          .hiccup_odds = one_of<std::uint64_t>(random, {0, 300, 3000}),
          .hiccup_factor = one_of(random, {10, 100}),
          .socket_buffer = one_of(random, {2 * kib, 16 * kib, 256 * kib})};
}

std::vector<NodePlan> draw_nodes(Random& random, std::int32_t brokers) {
  const std::int32_t controllers = one_of(random, {1, 1, 3, 3, 3, 5});
  const bool combined = random.one_in(2);
  const std::int32_t count = combined ? std::max(brokers, controllers) : brokers + controllers;
  const std::int32_t racks = one_of(random, {0, 0, 2, 3});
  std::vector<NodePlan> nodes;
  for (std::int32_t id = 1; id <= count; ++id) {
    NodePlan& node = nodes.emplace_back(NodeId{id}, id <= brokers, id > count - controllers);
    if (!node.is_broker) continue;
    node.shards = random.between<std::size_t>(1, 3);
    node.log_directory_count = one_of<std::size_t>(random, {1, 1, 2, 3});
    node.has_metadata_volume = node.is_controller && random.one_in(2);
    if (racks > 0) node.own_settings["broker.rack"] = fmt::format("rack{}", id % racks);
  }
  return nodes;
}

Properties draw_node_settings(Random& random, const Plan& plan) {
  Properties settings{
      {"replica.lag.time.max.ms", one_of(random, {"300", "1000", "4000", "30000"})},
      {"broker.session.timeout.ms", one_of(random, {"1000", "3000", "9000"})},
      {"leader.imbalance.check.interval.seconds", one_of(random, {"1", "5", "300"})},
      {"controlled.shutdown.enable", random.one_in(6) ? "false" : "true"},
      {"metadata.log.max.records.between.snapshots", one_of(random, {"2", "5", "20", "10000"})},
      {"metadata.log.trailing.records", one_of(random, {"1", "2", "8"})},
      {"log.retention.check.interval.ms", one_of(random, {"200", "2000"})},
      {"log.flush.offset.checkpoint.interval.ms", one_of(random, {"300", "500", "2000", "60000"})},
      {"replica.high.watermark.checkpoint.interval.ms", one_of(random, {"300", "5000"})},
      {"replica.catch.up.min.bytes.per.second", one_of(random, {"20000", "8388608"})},
      {"leader.handover.timeout.ms", one_of(random, {"200", "1000", "5000"})},
      {"log.dir.reserved.bytes", one_of(random, {"0", "20000", "1000000", "268435456"})},
  };
  // Where data can rot, only the scrub is sure to find it before the replicas are compared.
  if (has_one_victim(plan.hazard) || random.one_in(4)) {
    settings["log.scrub.bytes.per.second"] = one_of(random, {"1000000", "8000000"});
    settings["log.scrub.interval.ms"] = one_of(random, {"1000", "5000", "20000"});
  } else if (random.one_in(2)) {
    settings["log.scrub.bytes.per.second"] = "0";
  }
  if (plan.forgets_producers) {
    settings["producer.state.max.bytes"] = one_of(random, {"1024", "4096"});
  }
  return settings;
}

WriterPlan draw_writer(Random& random, std::string host, bool safest) {
  using enum RequiredAcks;
  const RequiredAcks acks = safest ? all : one_of(random, {all, all, leader, leader, none});
  return {.host = std::move(host),
          .options = {.acks = acks,
                      .idempotent = acks == all && (safest || random.one_in(2)),
                      .codec = random.one_in(2) ? Codec::none
                                                : Codec{random.between<std::uint8_t>(1, 4)},
                      .batch_size = one_of<std::size_t>(random, {200, 2 * kib, 16 * kib}),
                      .linger = one_of<Duration>(random, {0ms, 0ms, 5ms}),
                      .buffer_size = 64 * kib,
                      .max_in_flight = one_of<std::size_t>(random, {1, 5, 5}),
                      .max_retries = one_of(random, {0, 3, INT32_MAX, INT32_MAX, INT32_MAX}),
                      .request_timeout = one_of<Duration>(random, {500ms, 2s, 10s}),
                      .delivery_timeout = one_of<Duration>(random, {3s, 15s, 120s})},
          .longest_gap = one_of<Duration>(random, {60ms, 200ms, 200ms, 2s}),
          .largest_burst = one_of(random, {1, 4, 12}),
          .largest_padding = one_of<std::size_t>(random, {10, 100, 600})};
}

ReaderPlan draw_reader(Random& random, std::string host) {
  return {.host = std::move(host),
          .options = {.max_wait = one_of<Duration>(random, {200ms, 500ms}),
                      .request_timeout = one_of<Duration>(random, {2s, 5s}),
                      .partition_max_bytes = one_of(random, {2000, 20'000, 100'000})}};
}

Properties draw_tuning(Random& random) {
  Properties tuning{
      {"internal.segment.bytes", one_of(random, {"20000", "20000", "100000", "1000000"})},
      {"index.interval.bytes", one_of(random, {"100", "4096"})},
  };
  if (random.one_in(3)) tuning["segment.ms"] = one_of(random, {"300", "3000"});
  if (random.one_in(8)) tuning["flush.ms"] = one_of(random, {"10", "1000"});
  if (random.one_in(8)) tuning["message.timestamp.type"] = "LogAppendTime";
  if (random.one_in(8)) tuning["compression.type"] = one_of(random, {"uncompressed", "lz4"});
  if (random.one_in(2))
    tuning[one_of(random, {"leader.replication.throttled.replicas",
                           "follower.replication.throttled.replicas"})] = "*";
  // Otherwise a clock that jumps gets records refused for as long as it is wrong.
  if (!random.one_in(4)) tuning["message.timestamp.after.max.ms"] = "86400000";
  return tuning;
}

TopicPlan draw_topic(Random& random, const Plan& plan, std::int32_t brokers) {
  TopicPlan topic{.name = fmt::format("topic{}", plan.topics.size())};
  topic.partitions = random.between(1, 4);
  topic.lowest_min_isr = has_one_victim(plan.hazard) ? 2 : 1;
  const std::int32_t replicas =
      std::clamp(one_of(random, {1, 2, 3, 3, 3, 3, 4, 5}), topic.lowest_min_isr, brokers);
  topic.replication_factor = static_cast<std::int16_t>(replicas);
  topic.min_isr = random.one_in(2) ? 2 : random.between(topic.lowest_min_isr, replicas);
  topic.flushes_every_write = has_flushing(plan.hazard) || random.one_in(10);
  topic.unclean_election = plan.hazard == Hazard::unclean_election;
  if (random.one_in(6)) topic.retention_bytes = one_of(random, {1 * kib, 30 * kib});
  topic.tuning = draw_tuning(random);
  if (topic.retention_bytes && random.one_in(2)) topic.tuning["retention.ms"] = "1000";
  for (std::int32_t count = random.between(1, 3); count > 0; --count) {
    const std::string& host = any_in(random, plan.client_hosts);
    topic.writers.push_back(draw_writer(random, host, topic.writers.empty()));
  }
  for (std::int32_t count = random.between(1, 2); count > 0; --count) {
    topic.readers.push_back(draw_reader(random, any_in(random, plan.client_hosts)));
  }
  return topic;
}

void make_compacted(Random& random, TopicPlan& topic) {
  topic.retention_bytes.reset();
  topic.tuning.erase("retention.ms");
  topic.tuning["cleanup.policy"] = "compact";
  topic.tuning["internal.segment.bytes"] = one_of(random, {"4000", "20000", "100000"});
  topic.tuning["delete.retention.ms"] = one_of(random, {"0", "500", "5000"});
  topic.tuning["min.cleanable.dirty.ratio"] = one_of(random, {"0.1", "0.5"});
  if (random.one_in(3)) topic.tuning["max.compaction.lag.ms"] = "2000";
  if (random.one_in(8)) topic.tuning["min.compaction.lag.ms"] = "1000";
}

TopicPlan draw_keyed_topic(Random& random, const Plan& plan, std::int32_t brokers) {
  TopicPlan topic = draw_topic(random, plan, brokers);
  topic.name = "keyed";
  make_compacted(random, topic);
  WriterPlan& writer = topic.writers.front();
  writer.options.batch_size = std::min(writer.options.batch_size, 2 * kib);
  writer.longest_gap = one_of<Duration>(random, {100ms, 400ms});
  return topic;
}

GroupPlan draw_group(Random& random, Plan& plan, std::int32_t brokers) {
  GroupPlan group{.is_classic = random.one_in(2),
                  .seats = random.between<std::size_t>(1, 4),
                  .static_seats = one_of<std::size_t>(random, {0, 0, 1, 4}),
                  .session = one_of<Duration>(random, {1s, 3s}),
                  .longest_commit_gap = one_of<Duration>(random, {200ms, 1s}),
                  .assignor = one_of(random, {"uniform", "range"}),
                  .uses_pattern = random.one_in(3)};
  Properties& settings = plan.shared_settings;
  settings["group.min.session.timeout.ms"] = "1000";
  settings["group.initial.rebalance.delay.ms"] = one_of(random, {"0", "500"});
  settings["group.consumer.session.timeout.ms"] = std::to_string(to_millis(group.session));
  settings["group.consumer.heartbeat.interval.ms"] = std::to_string(to_millis(group.session) / 4);
  settings["offsets.commit.timeout.ms"] = one_of(random, {"500", "5000"});
  settings["offsets.topic.num.partitions"] = "2";
  // Its defaults do not protect it from the other hazards while it has few replicas.
  if (plan.hazard == Hazard::none && random.one_in(2)) return group;
  TopicPlan& topic = group.offsets_topic.emplace(draw_topic(random, plan, brokers));
  topic.name = offsets_topic;
  topic.partitions = 1;
  make_compacted(random, topic);
  return group;
}

TransactionPlan draw_transactions(Random& random, Plan& plan, std::int32_t brokers) {
  const auto draw_named = [&](std::string_view name, bool is_compacted) {
    TopicPlan topic = draw_topic(random, plan, brokers);
    topic.name = name;
    topic.partitions = random.between(1, 2);
    topic.retention_bytes.reset();
    topic.tuning.erase("retention.ms");
    if (is_compacted) make_compacted(random, topic);
    return topic;
  };
  TransactionPlan transactions{.seats = random.between<std::size_t>(1, 3),
                               .timeout = one_of<Duration>(random, {1s, 4s, 20s}),
                               .longest_gap = one_of<Duration>(random, {2ms, 40ms, 40ms, 200ms}),
                               .ledger = draw_named("ledger", false),
                               .balances = draw_named("balances", true),
                               .journal = draw_named("journal", false),
                               .state_topic = draw_named(transactions_topic, true)};
  transactions.journal.retention_bytes = one_of(random, {1 * kib, 30 * kib});
  transactions.journal.tuning["internal.segment.bytes"] = one_of(random, {"4000", "20000"});
  if (!plan.group) transactions.offsets_topic = draw_named(offsets_topic, true);
  Properties& settings = plan.shared_settings;
  settings.emplace("log.cleaner.backoff.ms", one_of(random, {"100", "1000"}));
  settings.emplace("log.cleaner.dedupe.buffer.size", one_of(random, {"10000", "1000000"}));
  settings["transactional.id.expiration.ms"] = one_of(random, {"2000", "604800000"});
  settings["transaction.remove.expired.transaction.cleanup.interval.ms"] = "1000";
  return transactions;
}

// Each seed leaves out some kinds of fault, since a steady mix of all lets one hide another's bugs.
std::size_t draw_weight(Random& random, Fault fault, Hazard hazard) {
  switch (fault) {
    case Fault::kill_all:
    case Fault::terminate_all:
    case Fault::blackout:
    case Fault::recreate_topic:
    case Fault::jump_clock:
    case Fault::flood:
    case Fault::cancel_reassignments:
    case Fault::throttle:
    case Fault::delete_records:
    case Fault::ambush_expiry:
    case Fault::drain:
      return one_of(random, {0U, 0U, 1U, 2U});
    case Fault::fill_disk:
    case Fault::fail_disk:
    case Fault::ambush_joiner:
    case Fault::ambush_last_replica:
    case Fault::ambush_new_leader:
    case Fault::ambush_voter:
    case Fault::depose_controller:
    case Fault::reassign:
    case Fault::rebalance:
    case Fault::decommission:
    case Fault::wipe:
      return one_of(random, {0U, 0U, 2U, 6U});
    case Fault::force_election:
      return hazard == Hazard::losses_anywhere ? one_of(random, {0U, 24U}) : 0;
    case Fault::rot:
      return has_one_victim(hazard) ? one_of(random, {0U, 8U, 24U}) : one_of(random, {0U, 2U});
    default:
      return one_of(random, {0U, 2U, 8U});
  }
}

FaultPlan draw_faults(Random& random, Hazard hazard) {
  FaultPlan faults{.mean_gap = one_of<Duration>(random, {400ms, 1s, 2s, 4s}), .urn = {Fault::kill}};
  faults.longest_outage = faults.mean_gap * one_of(random, {4, 10, 20});
  for (Fault fault{}; fault != Fault::count; fault = successor(fault)) {
    faults.urn.insert(faults.urn.end(), draw_weight(random, fault, hazard), fault);
  }
  return faults;
}

}  // namespace

Plan draw_plan(std::uint64_t seed, bool with_transactions) {
  Random random{~seed};  // Apart from the world's own sequence.
  const std::int32_t brokers = one_of(random, {1, 2, 3, 3, 3, 3, 4, 5});
  const Hazard hazard = draw_hazard(random, brokers);
  Plan plan{.timing = draw_timing(random),
            .hazard = hazard,
            .forgets_producers = random.one_in(12),
            .nodes = draw_nodes(random, brokers),
            .open_file_limit = one_of<std::size_t>(random, {256, 4096}),
            .client_hosts = {"client-1", "client-2"},
            .faults = draw_faults(random, hazard)};
  plan.shared_settings = draw_node_settings(random, plan);
  for (std::int32_t count = one_of(random, {1, 1, 2, 3}); count > 0; --count) {
    plan.topics.push_back(draw_topic(random, plan, brokers));
    // Only by time does a segment expire that no checkpoint covers, as one must on a full disk.
    if (plan.topics.back().tuning.contains("retention.ms")) {
      plan.faults.urn.insert(plan.faults.urn.end(), 12, Fault::fill_disk);
    }
  }
  if (random.one_in(3)) {
    plan.keyed_topic = draw_keyed_topic(random, plan, brokers);
    plan.shared_settings["log.cleaner.backoff.ms"] = one_of(random, {"100", "1000"});
    plan.shared_settings["log.cleaner.dedupe.buffer.size"] = one_of(random, {"10000", "1000000"});
    if (!random.one_in(4)) plan.group = draw_group(random, plan, brokers);
  }
  plan.is_secured = random.one_in(8);
  if (plan.is_secured) plan.shared_settings.merge(AccessWorkload::node_settings());
  if (with_transactions || random.one_in(4))
    plan.transactions = draw_transactions(random, plan, brokers);
  return plan;
}

}  // namespace paceline::sim
