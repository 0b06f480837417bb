#pragma once

#include <optional>
#include <vector>

#include "base/endpoint.h"
#include "base/types.h"
#include "config/kafka_settings.h"
#include "config/setting_layers.h"

namespace paceline {

struct ListenerSettings {
  std::string name;
  Endpoint bind;
  Endpoint
      advertised;  // An empty host stands for this machine's name, and port 0 for the bound one.
  bool for_controller = false;
};

struct VoterAddress {
  std::optional<NodeId> id;  // If empty, it is learnt by connecting.
  Endpoint endpoint;
};

// A node's file, checked as a whole. Settings that need no such check are read through `layers`.
struct NodeSettings {
  NodeId id{};
  bool is_broker = false;
  bool is_controller = false;
  std::vector<ListenerSettings> listeners;
  std::string peer_listener;         // Where other nodes reach this broker.
  std::vector<VoterAddress> voters;  // Empty for a cluster of one.
  std::vector<std::string> log_directories;
  std::string metadata_directory;
  std::optional<Endpoint> http_listener;
  SortedSettings file;

  SettingLayers layers() const { return {.file = &file.effective}; }

  // Short enough that a leader in trouble hands over before it would evict its followers.
  Duration handover_timeout() const {
    return std::min(layers().millis("leader.handover.timeout.ms"),
                    layers().millis("replica.lag.time.max.ms") / 2);
  }
};

Result<NodeSettings> parse_node_settings(const Properties& given);

}  // namespace paceline
