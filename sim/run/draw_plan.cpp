#include "sim/run/choose.h"
#include "sim/run/plan.h"

namespace paceline::sim {
namespace {

// Only the last two can excuse a loss, so they are rare.
enum class Hazard : std::uint8_t {
  none,
  power_cuts_with_flushing,
  power_cuts_on_one_broker,  // With a min ISR of 2 or more.
  power_cuts_anywhere,
  unclean_election,
};

Hazard draw_hazard(Random& random, std::int32_t brokers) {
  const std::uint64_t roll = random.below(100);
  if (roll < 35) return Hazard::none;
  if (roll < 60) return Hazard::power_cuts_with_flushing;
  if (roll < 84) return brokers > 1 ? Hazard::power_cuts_on_one_broker : Hazard::none;
  return roll < 92 ? Hazard::power_cuts_anywhere : Hazard::unclean_election;
}

Timing draw_timing(Random& random) {
  return {.wakeup = one_of<Duration>(random, {20us, 200us, 1ms}),
          .job = one_of<Duration>(random, {200us, 2ms, 10ms}),
          .latency = one_of<Duration>(random, {200us, 1ms, 5ms}),
          .hiccup_odds = one_of<std::uint64_t>(random, {0, 300, 3000}),
          .hiccup_factor = one_of(random, {10, 100}),
          .socket_buffer = one_of(random, {2 * kib, 16 * kib, 256 * kib})};
}

std::vector<NodePlan> draw_nodes(Random& random, std::int32_t brokers, Hazard hazard) {
  const std::int32_t controllers = one_of(random, {1, 1, 3, 3, 3, 5});
  const bool combined = random.one_in(2);
  const std::int32_t count = combined ? std::max(brokers, controllers) : brokers + controllers;
  const std::int32_t unlucky_broker = random.between(1, brokers);
  std::vector<NodePlan> nodes;
  for (std::int32_t id = 1; id <= count; ++id) {
    NodePlan& node = nodes.emplace_back(NodeId{id}, id <= brokers, id > count - controllers);
    if (node.is_broker) node.shards = random.between<std::size_t>(1, 3);
    node.may_lose_power = hazard == Hazard::power_cuts_on_one_broker
                              ? !node.is_broker || id == unlucky_broker
                              : hazard != Hazard::none;
  }
  return nodes;
}

Properties draw_node_settings(Random& random) {
  return {
      {"replica.lag.time.max.ms", one_of(random, {"300", "1000", "4000", "30000"})},
      {"broker.session.timeout.ms", one_of(random, {"1000", "3000", "9000"})},
      {"leader.imbalance.check.interval.seconds", one_of(random, {"1", "5", "300"})},
      {"controlled.shutdown.enable", random.one_in(6) ? "false" : "true"},
      {"metadata.log.max.records.between.snapshots", one_of(random, {"2", "5", "20", "10000"})},
      {"metadata.log.trailing.records", one_of(random, {"1", "2", "8"})},
      {"log.retention.check.interval.ms", one_of(random, {"200", "2000"})},
      {"log.flush.offset.checkpoint.interval.ms", one_of(random, {"500", "5000", "60000"})},
      {"replica.high.watermark.checkpoint.interval.ms", one_of(random, {"300", "5000"})},
  };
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
  return tuning;
}

TopicPlan draw_topic(Random& random, const Plan& plan, std::int32_t brokers, Hazard hazard) {
  TopicPlan topic{.name = fmt::format("topic{}", plan.topics.size())};
  topic.partitions = random.between(1, 4);
  topic.lowest_min_isr = hazard == Hazard::power_cuts_on_one_broker ? 2 : 1;
  const std::int32_t replicas =
      std::clamp(one_of(random, {1, 2, 3, 3, 3, 3, 4, 5}), topic.lowest_min_isr, brokers);
  topic.replication_factor = static_cast<std::int16_t>(replicas);
  topic.min_isr = random.one_in(2) ? 2 : random.between(topic.lowest_min_isr, replicas);
  topic.flushes_every_write = hazard == Hazard::power_cuts_with_flushing || random.one_in(10);
  topic.unclean_election = hazard == Hazard::unclean_election;
  if (random.one_in(6)) topic.retention_bytes = one_of(random, {1 * kib, 30 * kib});
  topic.tuning = draw_tuning(random);
  for (std::int32_t count = random.between(1, 3); count > 0; --count) {
    const std::string& host = any_in(random, plan.client_hosts);
    topic.writers.push_back(draw_writer(random, host, topic.writers.empty()));
  }
  for (std::int32_t count = random.between(1, 2); count > 0; --count) {
    topic.readers.push_back(draw_reader(random, any_in(random, plan.client_hosts)));
  }
  return topic;
}

// Each seed leaves out some kinds of fault, since a steady mix of all lets one hide another's bugs.
FaultPlan draw_faults(Random& random) {
  FaultPlan faults{.mean_gap = one_of<Duration>(random, {400ms, 1s, 2s, 5s}), .urn = {Fault::kill}};
  faults.longest_outage = faults.mean_gap * one_of(random, {4, 10, 20});
  for (Fault fault{}; fault != Fault::count; fault = successor(fault)) {
    const bool is_sweeping = fault == Fault::kill_all || fault == Fault::terminate_all ||
                             fault == Fault::blackout || fault == Fault::recreate_topic;
    const auto weight = is_sweeping ? one_of(random, {0U, 0U, 1U}) : one_of(random, {0U, 2U, 8U});
    faults.urn.insert(faults.urn.end(), weight, fault);
  }
  return faults;
}

}  // namespace

Plan draw_plan(std::uint64_t seed) {
  Random random{~seed};  // Apart from the world's own sequence.
  const std::int32_t brokers = one_of(random, {1, 2, 3, 3, 3, 3, 4, 5});
  const Hazard hazard = draw_hazard(random, brokers);
  Plan plan{.timing = draw_timing(random),
            .nodes = draw_nodes(random, brokers, hazard),
            .shared_settings = draw_node_settings(random),
            .open_file_limit = one_of<std::size_t>(random, {256, 4096}),
            .client_hosts = {"client-1", "client-2"},
            .faults = draw_faults(random)};
  for (std::int32_t count = one_of(random, {1, 1, 2, 3}); count > 0; --count) {
    plan.topics.push_back(draw_topic(random, plan, brokers, hazard));
  }
  return plan;
}

}  // namespace paceline::sim
