#pragma once

#include <map>
#include <vector>

#include "base/endpoint.h"
#include "client/consumer.h"
#include "client/delivery.h"
#include "config/properties.h"
#include "sim/world/timing.h"

namespace paceline::sim {

inline constexpr std::string_view data_directory = "/data";
inline constexpr std::uint16_t broker_port = 9092;
inline constexpr std::uint16_t controller_port = 9093;

inline std::string host_of(NodeId id) { return fmt::format("node-{}", id); }

struct NodePlan {
  NodeId id{};
  bool is_broker = false;
  bool is_controller = false;
  std::size_t shards = 0;
  bool may_lose_power = false;
};

struct WriterPlan {
  std::string host;
  ProducerOptions options;
  Duration longest_gap{};  // Between bursts.
  std::int32_t largest_burst = 1;
  std::size_t largest_padding = 0;
};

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
  reset_connections,
  change_min_isr,
  elect_leaders,
  recreate_topic,
  restart_clients,
  count
};

struct FaultPlan {
  Duration mean_gap{};
  Duration longest_outage{};
  std::vector<Fault> urn;  // A fault is as likely as it is frequent here.
};

// All that a seed decides before anything runs.
struct Plan {
  Timing timing;
  std::vector<NodePlan> nodes;
  Properties shared_settings;
  std::size_t open_file_limit = 1024;
  std::vector<std::string> client_hosts;
  std::vector<TopicPlan> topics;
  FaultPlan faults;

  Properties settings_of(const NodePlan& node) const;
  std::vector<Endpoint> bootstrap() const;
  std::vector<std::string> describe() const;
};

Plan draw_plan(std::uint64_t seed);

}  // namespace paceline::sim
