#pragma once

#include <map>

#include "base/logger.h"
#include "config/node_settings.h"
#include "io/connector.h"
#include "security/authorizer.h"
#include "security/principal_rules.h"
#include "security/user_directory.h"
#include "transport/tls_context.h"

namespace paceline {

// What a listener needs in order to know its callers.
struct ListenerKeys {
  std::shared_ptr<TlsContext> tls;
  PrincipalRules rules;
  UserDirectory users;
};

// A node's keys, logins and rules of access. Once it is loaded, any thread may use it.
class NodeSecurity {
 public:
  static Result<std::unique_ptr<NodeSecurity>> load(const NodeSettings& settings,
                                                    const ReadFile& read_file);
  explicit NodeSecurity(const NodeSettings& settings) : settings_(settings) {}

  const Authorizer& authorizer() const { return authorizer_; }
  const ListenerKeys& keys_of(const ListenerSettings& listener) const {
    return keys_.at(&listener);
  }
  Duration failed_login_delay() const {
    return settings_.layers().millis("connection.failed.authentication.delay.ms");
  }

  // Whether the caller may speak as a follower, a broker or a controller. No ACL grants that.
  bool is_node(const ListenerSettings& listener, const Identity& who) const;

  Connector to_controllers() const;
  // Each broker says how its own listener is secured, so that a cluster can change over node by
  // node.
  Connector to_broker(const BrokerDescription& broker) const;

  // From now on it loads the key and trust stores again whenever their files change.
  void watch_files(Loop& loop, Logger& logger);

 private:
  struct WayOut {
    std::shared_ptr<TlsContext> tls;
    std::optional<Login> login;
  };

  Result<std::shared_ptr<TlsContext>> load_tls(std::string owner,
                                               const std::optional<TlsSettings>& tls,
                                               const ReadFile& read_file);
  Result<WayOut> load_way_out(std::string owner, const ListenerSecurity& security,
                              const ReadFile& read_file);
  Result<> load_listener(const ListenerSettings& listener, const ReadFile& read_file);
  void reload_files(Logger& logger) const;

  const NodeSettings& settings_;
  Authorizer authorizer_;
  std::map<const ListenerSettings*, ListenerKeys> keys_;
  WayOut to_controllers_;
  WayOut to_brokers_;
  std::vector<std::pair<std::string, std::shared_ptr<TlsContext>>>
      contexts_;  // With whom each serves.
  std::optional<Timer> next_reload_;
  Lifetime lifetime_;
};

}  // namespace paceline
