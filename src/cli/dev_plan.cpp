#include "cli/dev_plan.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

constexpr NodeId controller_id{most_dev_brokers + 1};

std::string escape_for_properties(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20) {
      escaped += fmt::format("\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '\\' || special.contains(c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string DevNode::name() const {
  return fmt::format("{} {}", is_controller ? "controller" : "broker", id);
}

Result<DevPlan> DevPlan::make(const DevOptions& options, const std::string& data_dir,
                              std::string program) {
  const int brokers = options.brokers.value_or(3);
  const int first_port = options.port.value_or(9092);
  if (first_port + brokers > UINT16_MAX) {
    return failure("{} nodes do not fit on the ports from {}", brokers + 1, first_port);
  }
  if (data_dir.contains(',')) {
    return failure("log.dirs is a list, so the path {} may not have a comma", quoted(data_dir));
  }
  const auto endpoint = [&](int index) {
    return Endpoint{"127.0.0.1", static_cast<std::uint16_t>(first_port + index)};
  };
  DevPlan plan;
  plan.program_ = std::move(program);
  plan.data_dir_ = data_dir;
  // Past the last port this wraps to 0, which takes any that is free.
  plan.console_ = endpoint(brokers + 1);
  if (options.http_port) plan.console_.port = static_cast<std::uint16_t>(*options.http_port);
  plan.may_move_console_ = !options.http_port;
  for (int id = 1; id <= brokers; ++id) {
    plan.nodes_.push_back(
        {NodeId{id}, false, endpoint(id - 1), fmt::format("{}/broker-{}", data_dir, id)});
  }
  plan.nodes_.push_back({controller_id, true, endpoint(brokers), data_dir + "/controller"});

  std::vector<std::string> reserved{"broker.id", "log.dir", "controller.quorum.bootstrap.servers"};
  for (const KeyValue& own : plan.own_settings(plan.nodes_.front())) reserved.push_back(own.key);
  for (const std::string& argument : options.overrides) {
    KeyValue setting = TRY(KeyValue::parse(argument));
    if (contains(reserved, setting.key)) {
      return failure("dev chooses {} itself; use `paceline serve` to set it", setting.key);
    }
    plan.overrides_.push_back(std::move(setting));
  }
  return plan;
}

std::vector<KeyValue> DevPlan::own_settings(const DevNode& node) const {
  const std::string listener = fmt::format(
      "{}://{}", node.is_controller ? "CONTROLLER" : "PLAINTEXT", node.endpoint.to_string());
  return {{"process.roles", node.is_controller ? "controller" : "broker"},
          {"node.id", std::to_string(raw(node.id))},
          {"listeners", listener},
          {"advertised.listeners", listener},
          {"controller.listener.names", "CONTROLLER"},
          {"controller.quorum.voters",
           fmt::format("{}@{}", controller_id, nodes_.back().endpoint.to_string())},
          {"log.dirs", node.directory}};
}

std::string DevPlan::settings_of(const DevNode& node) const {
  std::string text = "# `paceline dev` writes this file each time that it starts.\n";
  for (const auto& settings : {own_settings(node), overrides_}) {
    for (const auto& [key, value] : settings) {
      text += fmt::format("{}={}\n", escape_for_properties(key, " :=#!"),
                          escape_for_properties(trim(value), ""));
    }
  }
  return text;
}

std::vector<std::string> DevPlan::command_of(const DevNode& node) const {
  // A KAFKA_LOG_DIRS in the user's shell would send every node to some real broker's data.
  return {program_, "serve", node.settings_file(), "--no-env"};
}

std::string DevPlan::restart_command(const DevNode& node) const {
  std::vector<std::string> words;
  for (const std::string& word : command_of(node)) words.push_back(shell_word(word));
  return join(words, " ");
}

std::string DevPlan::bootstrap_servers() const {
  std::vector<std::string> addresses;
  for (const DevNode& node : nodes_) {
    if (!node.is_controller) addresses.push_back(node.endpoint.to_string());
  }
  return join(addresses);
}

Json DevPlan::report(const std::vector<int>& pids, const Endpoint& console) const {
  Json nodes = Json::array();
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const DevNode& node = nodes_[i];
    nodes.push_back({{"id", node.id},
                     {"role", node.is_controller ? "controller" : "broker"},
                     {"pid", pids[i]},
                     {"port", node.endpoint.port},
                     {"log", node.log_file()}});
  }
  return {{"bootstrap_servers", bootstrap_servers()},
          {"console", fmt::format("http://{}/", console.to_string())},
          {"nodes", std::move(nodes)}};
}

std::string DevPlan::welcome(const std::vector<int>& pids, const Endpoint& console) const {
  std::string table;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const DevNode& node = nodes_[i];
    table += fmt::format("  {:<14}  pid {:<7}  port {:<5}  log {}\n", node.name(), pids[i],
                         node.endpoint.port, printable(node.log_file()));
  }
  return fmt::format(
      R"(The cluster is ready. Connect any Kafka client with

  bootstrap.servers={servers}

{table}
The console, with the replication lab, is at http://{console}/

Try it:
  {program} topics --bootstrap-server {servers} --create --topic orders --partitions 6
  seq 10 | {program} produce --bootstrap-server {servers} --topic orders
  {program} consume --bootstrap-server {servers} --topic orders --from-beginning
  {program} topics --bootstrap-server {servers} --describe --topic orders

Give a broker a fault (kill, stop, freeze, slow, resume or restart):
  {program} dev freeze 2 --data-dir {data_dir}

Kill a broker, and restart it in another terminal:
  kill -9 {pid}
  {restart}

Ctrl-C stops the nodes listed above. The data is kept.
)",
      fmt::arg("servers", bootstrap_servers()), fmt::arg("console", console.to_string()),
      fmt::arg("data_dir", shell_word(data_dir_)), fmt::arg("table", table),
      fmt::arg("program", shell_word(program_)), fmt::arg("pid", pids.front()),
      fmt::arg("restart", restart_command(nodes_.front())));
}

}  // namespace paceline
