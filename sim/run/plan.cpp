#include "sim/run/plan.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline::sim {
namespace {

std::string roles_of(const NodePlan& node) {
  if (node.is_broker && node.is_controller) return "broker,controller";
  return node.is_broker ? "broker" : "controller";
}

std::string to_text(const Properties& settings) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : settings) pairs.push_back(fmt::format("{}={}", name, value));
  return join(pairs, " ");
}

constexpr std::array hazard_descriptions{
    "no broker loses data",
    "any broker may lose its page cache",
    "one broker at a time may lose data",
    "any broker may lose its page cache, and one at a time anything",
    "any broker may lose data, which can excuse a loss",
    "any broker may lose data, and unclean elections excuse a loss"};

}  // namespace

std::vector<std::string> NodePlan::log_directories() const {
  std::vector<std::string> paths;
  while (is_broker && paths.size() < log_directory_count) {
    paths.push_back(fmt::format("/data{}", paths.size()));
  }
  return paths;
}

std::string NodePlan::metadata_directory() const {
  return has_metadata_volume ? "/metadata" : "/data0";
}

std::vector<std::string> NodePlan::directories() const {
  return is_controller ? united(log_directories(), {metadata_directory()}) : log_directories();
}

Properties TopicPlan::settings() const {
  Properties settings = tuning;
  settings["min.insync.replicas"] = std::to_string(min_isr);
  if (flushes_every_write) settings["flush.messages"] = "1";
  if (unclean_election) settings["unclean.leader.election.enable"] = "true";
  if (retention_bytes) settings["retention.bytes"] = std::to_string(*retention_bytes);
  return settings;
}

Properties Plan::settings_of(const NodePlan& node) const {
  std::vector<std::string> listeners;
  const std::string host = host_of(node.id);
  if (node.is_broker) listeners.push_back(fmt::format("PLAINTEXT://{}:{}", host, broker_port));
  if (node.is_controller) {
    listeners.push_back(fmt::format("CONTROLLER://{}:{}", host, controller_port));
  }
  std::vector<std::string> voters;
  for (const NodePlan& other : nodes) {
    if (!other.is_controller) continue;
    voters.push_back(fmt::format("{}@{}:{}", other.id, host_of(other.id), controller_port));
  }
  Properties settings = shared_settings;
  settings["node.id"] = std::to_string(raw(node.id));
  settings["process.roles"] = roles_of(node);
  settings["listeners"] = join(listeners);
  settings["controller.listener.names"] = "CONTROLLER";
  settings["controller.quorum.voters"] = join(voters);
  settings["log.dirs"] = node.is_broker ? join(node.log_directories()) : node.metadata_directory();
  if (node.has_metadata_volume) settings["metadata.log.dir"] = node.metadata_directory();
  for (const auto& [name, value] : node.own_settings) settings[name] = value;
  return settings;
}

Duration Plan::shared_millis(const std::string& name) const {
  return from_millis(parse_integer(shared_settings.at(name)).value());
}

std::vector<Endpoint> Plan::bootstrap() const {
  std::vector<Endpoint> endpoints;
  for (const NodePlan& node : nodes) {
    if (node.is_broker) endpoints.push_back({host_of(node.id), broker_port});
  }
  return endpoints;
}

std::vector<std::string> Plan::describe() const {
  std::vector<std::string> lines;
  lines.reserve(nodes.size());
  for (const NodePlan& node : nodes) {
    lines.push_back(fmt::format("{}: {}, {} shards, in {}", host_of(node.id), roles_of(node),
                                node.shards, join(node.directories())));
  }
  lines.emplace_back(hazard_descriptions.at(raw(hazard)));
  lines.push_back("every node: " + to_text(shared_settings));
  std::vector<TopicPlan> all = topics;
  if (keyed_topic) all.push_back(*keyed_topic);
  if (group && group->offsets_topic) all.push_back(*group->offsets_topic);
  if (transactions) {
    all.insert(all.end(), {transactions->ledger, transactions->balances, transactions->journal,
                           transactions->state_topic});
    if (transactions->offsets_topic) all.push_back(*transactions->offsets_topic);
  }
  if (group) {
    lines.push_back(fmt::format("a {} group of {}, {} of them static",
                                group->is_classic ? "classic" : "consumer", group->seats,
                                group->static_seats));
  }
  for (const TopicPlan& topic : all) {
    lines.push_back(fmt::format("{}: {} partitions, {} replicas, {}", topic.name, topic.partitions,
                                topic.replication_factor, to_text(topic.settings())));
  }
  return lines;
}

}  // namespace paceline::sim
