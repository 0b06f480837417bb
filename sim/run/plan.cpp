#include "sim/run/plan.h"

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

}  // namespace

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
  settings["log.dirs"] = data_directory;
  return settings;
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
    lines.push_back(fmt::format("{}: {}, {} shards{}", host_of(node.id), roles_of(node),
                                node.shards, node.may_lose_power ? ", may lose power" : ""));
  }
  lines.push_back("every node: " + to_text(shared_settings));
  for (const TopicPlan& topic : topics) {
    lines.push_back(fmt::format("{}: {} partitions, {} replicas, {}", topic.name, topic.partitions,
                                topic.replication_factor, to_text(topic.settings())));
  }
  return lines;
}

}  // namespace paceline::sim
