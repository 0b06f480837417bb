#include "config/node_settings.h"

#include "base/ranges.h"
#include "base/text.h"
#include "config/listener_security.h"

namespace paceline {
namespace {

constexpr std::int64_t most_shards = 256;

Result<Endpoint> parse_endpoint(std::string_view setting, std::string_view text) {
  auto endpoint = Endpoint::parse(text);
  if (!endpoint) return failure("{}: {}", setting, endpoint.error().message);
  return endpoint;
}

Result<std::vector<ListenerSettings>> parse_listener_list(const SettingLayers& layers,
                                                          std::string_view setting) {
  std::vector<ListenerSettings> listeners;
  for (const std::string& item : split_list(layers.text(setting))) {
    const std::size_t separator = item.find("://");
    if (separator == std::string::npos || separator == 0) {
      return failure("{}: {} is not NAME://HOST:PORT", setting, quoted(item));
    }
    const std::string name = to_upper(item.substr(0, separator));
    if (std::ranges::count(listeners, name, &ListenerSettings::name) > 0) {
      return failure("{} names {} twice", setting, quoted(name));
    }
    const Endpoint endpoint = TRY(parse_endpoint(setting, item.substr(separator + 3)));
    listeners.push_back({name, endpoint, endpoint});
  }
  return listeners;
}

bool is_wildcard(const Endpoint& endpoint) {
  return endpoint.host == "0.0.0.0" || endpoint.host == "::";
}

Result<> apply_advertised(NodeSettings& node) {
  for (ListenerSettings& listener : node.listeners) {
    if (is_wildcard(listener.advertised)) listener.advertised.host.clear();
  }
  for (const auto& advertised : TRY(parse_listener_list(node.layers(), "advertised.listeners"))) {
    const auto listener =
        std::ranges::find(node.listeners, advertised.name, &ListenerSettings::name);
    if (listener == node.listeners.end()) {
      return failure("advertised.listeners names {}, which is not in listeners",
                     quoted(advertised.name));
    }
    if (is_wildcard(advertised.bind)) {
      return failure("advertised.listeners: nobody can connect to {}", advertised.bind.host);
    }
    listener->advertised = advertised.bind;
  }
  return {};
}

Result<> parse_listeners(NodeSettings& node) {
  const SettingLayers layers = node.layers();
  const auto controller_names = split_list(to_upper(layers.text("controller.listener.names")));

  node.listeners = TRY(parse_listener_list(layers, "listeners"));
  std::vector<std::string> broker_names;
  for (ListenerSettings& listener : node.listeners) {
    listener.for_controller = contains(controller_names, listener.name);
    if (!listener.for_controller) broker_names.push_back(listener.name);
    if (listener.for_controller ? !node.is_controller : !node.is_broker) {
      return failure("listeners has the {0} listener {1}, but process.roles has no {0}",
                     listener.for_controller ? "controller" : "broker", quoted(listener.name));
    }
  }
  if (node.is_controller && broker_names.size() == node.listeners.size()) {
    if (!node.is_broker || !node.voters.empty()) {
      return failure("listeners has none of controller.listener.names, and a controller needs one");
    }
    // Only this node's own broker will connect.
    const Endpoint any_port{"127.0.0.1", 0};
    node.listeners.push_back({"CONTROLLER", any_port, any_port, true});
  }
  if (node.is_broker) {
    if (broker_names.empty())
      return failure("listeners has only controller listeners, and a broker needs another");
    node.peer_listener = to_upper(layers.text("inter.broker.listener.name"));
    if (const std::string protocol = to_upper(layers.text("security.inter.broker.protocol"));
        node.peer_listener.empty() && protocol != "PLAINTEXT") {
      node.peer_listener = protocol;
    }
    if (node.peer_listener.empty()) {
      node.peer_listener = contains(broker_names, "PLAINTEXT") ? "PLAINTEXT" : broker_names.front();
    }
    if (!contains(broker_names, node.peer_listener)) {
      return failure("inter.broker.listener.name is {}, which is not a broker listener",
                     quoted(node.peer_listener));
    }
  }
  return apply_advertised(node);
}

Result<VoterAddress> parse_voter(std::string_view text) {
  constexpr std::string_view setting = "controller.quorum.voters";
  const std::size_t at = text.find('@');
  const auto id = parse_integer(text.substr(0, at));
  if (at == std::string_view::npos || !id || *id < 0 || *id > INT32_MAX) {
    return failure("{}: {} is not ID@HOST:PORT", setting, quoted(text));
  }
  return VoterAddress{static_cast<NodeId>(*id), TRY(parse_endpoint(setting, text.substr(at + 1)))};
}

Result<> parse_voters(NodeSettings& node) {
  std::string_view setting = "controller.quorum.voters";
  for (const std::string& item : split_list(node.layers().text(setting))) {
    node.voters.push_back(TRY(parse_voter(item)));
  }
  if (node.voters.empty()) {
    setting = "controller.quorum.bootstrap.servers";
    for (const std::string& item : split_list(node.layers().text(setting))) {
      node.voters.push_back({std::nullopt, TRY(parse_endpoint(setting, item))});
    }
  } else if (const bool listed = std::ranges::count(node.voters, node.id, &VoterAddress::id) > 0;
             listed != node.is_controller) {
    return failure("{} {} node.id {}, but process.roles {} controller", setting,
                   listed ? "lists" : "does not list", node.id, listed ? "lacks" : "has");
  }
  if (node.voters.empty() && !node.is_controller) {
    return failure("controller.quorum.voters is not set, so this broker cannot find a controller");
  }
  for (const VoterAddress& voter : node.voters) {
    if (std::ranges::count(node.voters, voter.endpoint, &VoterAddress::endpoint) > 1 ||
        (voter.id && std::ranges::count(node.voters, voter.id, &VoterAddress::id) > 1)) {
      return failure("{} repeats the id or address of {}", setting, voter.endpoint.to_string());
    }
  }
  return {};
}

Result<> parse_directories(NodeSettings& node) {
  const auto without_final_slash = [](std::string path) {
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    return path;
  };
  for (const std::string& item : split_list(node.layers().text("log.dirs"))) {
    const std::string directory = without_final_slash(item);
    if (contains(node.log_directories, directory))
      return failure("log.dirs names {} twice", quoted(directory));
    node.log_directories.push_back(directory);
  }
  if (node.log_directories.empty()) return failure("log.dirs is empty");
  node.metadata_directory =
      without_final_slash(std::string{node.layers().text("metadata.log.dir")});
  if (node.metadata_directory.empty()) node.metadata_directory = node.log_directories.front();
  return {};
}

Result<> parse_http_listener(NodeSettings& node) {
  std::string_view text = node.layers().text("http.listener");
  if (text.empty()) return {};
  ListenerSettings& listener = node.http_listener.emplace(ListenerSettings{"HTTP"});
  if (text.starts_with("https://")) listener.security.tls.emplace();
  if (listener.security.tls || text.starts_with("http://"))
    text.remove_prefix(text.find("://") + 3);
  listener.bind = TRY(parse_endpoint("http.listener", text));
  if (listener.bind.host.empty()) listener.bind.host = "127.0.0.1";
  return {};
}

Result<> check_group_timeouts(const SettingLayers& layers) {
  if (layers.number("group.min.session.timeout.ms") > layers.number("group.max.session.timeout.ms"))
    return failure("group.min.session.timeout.ms is above group.max.session.timeout.ms");
  if (layers.number("group.consumer.heartbeat.interval.ms") >=
      layers.number("group.consumer.session.timeout.ms"))
    return failure(
        "group.consumer.heartbeat.interval.ms must be below group.consumer.session.timeout.ms");
  return {};
}

}  // namespace

Result<NodeSettings> parse_node_settings(const Properties& given) {
  NodeSettings node{.file = TRY(sort_settings(given))};
  const SettingLayers layers = node.layers();
  node.id = static_cast<NodeId>(layers.number("node.id"));
  node.is_broker = layers.text("process.roles").contains("broker");
  node.is_controller = layers.text("process.roles").contains("controller");
  if (!node.is_broker && !node.is_controller) return failure("process.roles is empty");
  if (layers.number("num.shards") > most_shards)
    return failure("num.shards cannot be above {}", most_shards);
  TRY(check_group_timeouts(layers));
  TRY(parse_voters(node));
  TRY(parse_listeners(node));
  TRY(parse_directories(node));
  TRY(parse_http_listener(node));
  TRY(parse_security(node, given));
  return node;
}

}  // namespace paceline
