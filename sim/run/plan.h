#pragma once

#include <map>
#include <vector>

#include "base/endpoint.h"
#include "client/consumer.h"
#include "client/delivery.h"
#include "config/properties.h"
#include "sim/world/timing.h"

namespace paceline::sim {

inline constexpr std::uint16_t broker_port = 9092;
inline constexpr std::uint16_t controller_port = 9093;

inline std::string host_of(NodeId id) { return fmt::format("node-{}", id); }

struct NodePlan {
  NodeId id{};
  bool is_broker = false;
  bool is_controller = false;
  std::size_t shards = 0;
  std::size_t log_directory_count = 1;
  bool has_metadata_volume = false;  // Or else the quorum file is in the first log directory.
  Properties own_settings;           // They override all others.

  // Each is a volume of its own.
  std::vector<std::string> log_directories() const;  // None unless it is a broker.
  std::string metadata_directory() const;
  std::vector<std::string> directories() const;  // All that it uses.
};

struct WriterPlan {
  std::string host;
  ProducerOptions options;
  Duration longest_gap{};  // Between bursts.
  std::int32_t largest_burst = 1;
  std::size_t largest_padding = 0;
};

// On the slowest network, a fetch of the default size would never arrive within its timeout.
inline constexpr ConsumerOptions final_read_options{.partition_max_bytes = 100'000};

struct ReaderPlan {
  std::string host;
  ConsumerOptions options;
};

struct TopicPlan {
  std::string name;
  std::int32_t partitions = 1;
  std::int16_t replication_factor = 1;
  std::int32_t min_isr = 1;
  std::int32_t lowest_min_isr = 1;  // Live changes go no lower.
  bool flushes_every_write = false;
  bool unclean_election = false;
  std::optional<std::size_t> retention_bytes;
  Properties tuning;  // Settings that make no difference to what is promised.
  std::vector<WriterPlan> writers;
  std::vector<ReaderPlan> readers;

  Properties settings() const;
};

struct GroupPlan {
  bool is_classic = true;
  std::size_t seats = 1;
  std::size_t static_seats = 0;  // The first so many.
  Duration session{};
  Duration longest_commit_gap{};
  std::optional<std::string> assignor;
  bool uses_pattern = false;
  std::optional<TopicPlan> offsets_topic;  // Or else the first member has it created.
};

struct TransactionPlan {
  std::size_t seats = 1;
  Duration timeout{};
  Duration longest_gap{};  // Between one producer's requests.
  TopicPlan ledger;        // It keeps everything, and every transaction writes to it.
  TopicPlan balances;      // Compacted.
  TopicPlan journal;       // With retention.
  TopicPlan state_topic;
  std::optional<TopicPlan> offsets_topic;  // Unless the group brings it.

  std::vector<const TopicPlan*> data_topics() const { return {&ledger, &balances, &journal}; }
};

enum class Fault : std::uint8_t {
  kill,
  kill_all,
  terminate,
  terminate_all,
  pause,
  power_cut,
  blackout,
  cut_link,
  isolate,
  split,
  cut_off_leader,
  delay,
  reset_connections,
  depose_controller,
  jump_clock,
  fill_disk,
  fail_disk,
  stall_disk,
  rot,
  wipe,
  ambush_joiner,
  ambush_last_replica,
  ambush_new_leader,
  ambush_voter,
  ambush_expiry,
  flood,
  change_min_isr,
  elect_leaders,
  recreate_topic,
  restart_clients,
  reassign,
  cancel_reassignments,
  throttle,
  delete_records,
  drain,
  rebalance,
  decommission,
  force_election,
  count
};

// Which brokers may lose data. Only the last two can excuse the loss of a committed record.
enum class Hazard : std::uint8_t {
  none,
  caches_with_flushing,      // Any broker may lose its page cache, and every write is flushed.
  one_victim,                // One broker at a time may lose anything, and min ISR is 2 or more.
  one_victim_with_flushing,  // Both of those.
  losses_anywhere,           // Power cuts, failed syncs and wipes, without any limit.
  unclean_election,          // The same, and topics allow unclean elections.
};

inline bool has_one_victim(Hazard hazard) {
  return hazard == Hazard::one_victim || hazard == Hazard::one_victim_with_flushing;
}
inline bool has_flushing(Hazard hazard) {
  return hazard == Hazard::caches_with_flushing || hazard == Hazard::one_victim_with_flushing;
}
inline bool excuses_losses(Hazard hazard) {
  return hazard == Hazard::losses_anywhere || hazard == Hazard::unclean_election;
}

struct FaultPlan {
  Duration mean_gap{};
  Duration longest_outage{};
  std::vector<Fault> urn;  // A fault is as likely as it is frequent here.
};

// All that a seed decides before anything runs.
struct Plan {
  Timing timing;
  Hazard hazard = Hazard::none;
  bool forgets_producers = false;  // Brokers have room for only a few.
  bool is_secured = false;         // By SASL, ACLs and quotas.
  std::vector<NodePlan> nodes;
  Properties shared_settings;
  std::size_t open_file_limit = 1024;
  std::vector<std::string> client_hosts;
  std::vector<TopicPlan> topics;
  std::optional<TopicPlan> keyed_topic;
  std::optional<GroupPlan> group;  // It consumes the keyed topic.
  std::optional<TransactionPlan> transactions;
  FaultPlan faults;

  Properties settings_of(const NodePlan& node) const;
  Duration shared_millis(const std::string& name) const;
  std::vector<Endpoint> bootstrap() const;
  std::vector<std::string> describe() const;
};

// One seed in four has transactions in any case.
Plan draw_plan(std::uint64_t seed, bool with_transactions = false);

}  // namespace paceline::sim
