#pragma once

#include <optional>
#include <vector>

#include "base/endpoint.h"
#include "base/types.h"
#include "config/kafka_settings.h"
#include "config/security_settings.h"
#include "config/setting_layers.h"

namespace paceline {

struct ListenerSecurity {
  std::optional<TlsSettings> tls;
  std::vector<std::string> mechanisms;  // Empty without SASL.
  Properties plain_users;               // Passwords by name.
  // With which a node logs in there. If it names no user, each process makes one up.
  std::optional<Login> login;

  bool authenticates() const {
    return !mechanisms.empty() || (tls && tls->client_auth != ClientAuth::none);
  }
};

struct ListenerSettings {
  std::string name;
  Endpoint bind;
  Endpoint
      advertised;  // An empty host stands for this machine's name, and port 0 for the bound one.
  bool for_controller = false;
  ListenerSecurity security;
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
  std::optional<ListenerSettings> http_listener;
  ListenerSecurity to_controllers;
  ListenerSecurity
      to_brokers;  // On a node that is only a controller, a guess from its own settings.
  SortedSettings file;

  SettingLayers layers() const { return {.file = &file.effective}; }

  bool enforces_acls() const { return file.effective.contains("authorizer.class.name"); }
  // Whether it cares who its clients are.
  bool is_secured() const;

  // Short enough that a leader in trouble hands over before it would evict its followers.
  Duration handover_timeout() const {
    return std::min(layers().millis("leader.handover.timeout.ms"),
                    layers().millis("replica.lag.time.max.ms") / 2);
  }
};

Result<NodeSettings> parse_node_settings(const Properties& given);

}  // namespace paceline
