#include "config/listener_security.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

std::string listener_prefix(std::string_view listener) {
  return fmt::format("listener.name.{}.", to_lower(listener));
}

SettingLookup lookup_for(const NodeSettings& node, std::string_view listener) {
  return [&node, prefix = listener_prefix(listener)](std::string_view name) {
    const std::string* own = find_in(node.file.of_listeners, prefix + std::string{name});
    return own != nullptr ? *own : std::string{node.layers().text(name)};
  };
}

Result<SecurityProtocol> protocol_of(const NodeSettings& node, const std::string& listener) {
  SecurityProtocol protocol = SecurityProtocol::parse(listener).value_or(SecurityProtocol{});
  for (const std::string& item :
       split_list(to_upper(node.layers().text("listener.security.protocol.map")))) {
    const auto pair = split_list(item, ':');
    const auto parsed = pair.size() == 2 ? SecurityProtocol::parse(pair[1]) : std::nullopt;
    if (pair.size() != 2 || (!parsed && pair[0] == listener))
      return failure("listener.security.protocol.map: {} is not NAME:PROTOCOL", quoted(item));
    if (pair[0] == listener) return *parsed;
  }
  if (!protocol.sasl && listener.starts_with("SASL_"))
    return failure("listener.security.protocol.map does not say which protocol {} has",
                   quoted(listener));
  return protocol;
}

Result<Properties> jaas_for(const NodeSettings& node, std::string_view listener,
                            std::string_view mechanism) {
  const std::string* own =
      find_in(node.file.of_listeners,
              fmt::format("{}{}.sasl.jaas.config", listener_prefix(listener), to_lower(mechanism)));
  return parse_jaas(own != nullptr ? *own : lookup_for(node, listener)("sasl.jaas.config"));
}

Result<Login> login_for(const NodeSettings& node, std::string_view listener,
                        const std::string& mechanism) {
  Properties options = TRY(jaas_for(node, listener, mechanism));
  return Login{mechanism, options["username"], options["password"]};
}

bool is_complete(const Login& login) { return !login.user.empty() && !login.password.empty(); }

// Where callers have passwords, the `ssl.client.auth` of all listeners does not apply.
Result<TlsSettings> read_tls(const NodeSettings& node, std::string_view listener,
                             bool takes_passwords) {
  TlsSettings tls = TRY(read_tls_settings(lookup_for(node, listener)));
  if (takes_passwords &&
      !node.file.of_listeners.contains(listener_prefix(listener) + "ssl.client.auth"))
    tls.client_auth = ClientAuth::none;
  return tls;
}

Result<ListenerSecurity> read_security(const NodeSettings& node, const std::string& listener,
                                       SecurityProtocol protocol) {
  ListenerSecurity security;
  if (protocol.tls) security.tls = TRY(read_tls(node, listener, protocol.sasl));
  if (!protocol.sasl) return security;
  security.mechanisms = split_list(to_upper(lookup_for(node, listener)("sasl.enabled.mechanisms")));
  if (security.mechanisms.empty()) return failure("sasl.enabled.mechanisms is empty");
  for (const std::string& mechanism : security.mechanisms) {
    TRY(check_mechanism("sasl.enabled.mechanisms", mechanism));
    // For reaching brokers that have already moved to this listener.
    const Login login = TRY(login_for(node, listener, mechanism));
    if (!security.login && is_complete(login)) security.login = login;
  }
  if (!contains(security.mechanisms, plain_mechanism)) return security;
  for (const auto& [option, password] : TRY(jaas_for(node, listener, plain_mechanism))) {
    if (!option.starts_with("user_")) continue;
    if (password.empty())
      return failure("sasl.jaas.config gives {} no password", quoted(option.substr(5)));
    security.plain_users[option.substr(5)] = password;
  }
  return security;
}

Result<ListenerSecurity> security_of(const NodeSettings& node, const std::string& listener,
                                     SecurityProtocol protocol) {
  auto security = read_security(node, listener, protocol);
  if (!security) return failure("listener {}: {}", printable(listener), security.error().message);
  return security;
}

// For a listener by which nodes reach each other.
Result<ListenerSecurity> security_between_nodes(const NodeSettings& node,
                                                const std::string& listener,
                                                std::string_view mechanism_setting) {
  ListenerSecurity security = TRY(security_of(node, listener, TRY(protocol_of(node, listener))));
  if (security.mechanisms.empty()) return security;
  std::string mechanism = to_upper(node.layers().text(mechanism_setting));
  if (mechanism.empty()) mechanism = security.mechanisms.front();
  TRY(check_mechanism(mechanism_setting, mechanism));
  security.login = TRY(login_for(node, listener, mechanism));
  if (security.login->user.empty() ? !node.voters.empty() : security.login->password.empty())
    return failure(
        "listener {} uses SASL, so sasl.jaas.config needs the username and password with which "
        "nodes log in",
        printable(listener));
  return security;
}

Result<> check_served(const ListenerSettings& listener, const ListenerSecurity* dialled) {
  const auto& tls = listener.security.tls;
  if (tls && tls->identity.empty())
    return failure("listener {} uses SSL, but ssl.keystore.location is not set",
                   printable(listener.name));
  // Or anybody with a certificate from any public authority could log in.
  if (tls && tls->client_auth != ClientAuth::none && tls->trust.empty())
    return failure(
        "listener {} asks for clients' certificates, but ssl.truststore.location is not set",
        printable(listener.name));
  if (dialled != nullptr && dialled->login &&
      !contains(listener.security.mechanisms, dialled->login->mechanism))
    return failure("nodes log in to listener {} by {}, which sasl.enabled.mechanisms lacks",
                   printable(listener.name), dialled->login->mechanism);
  return {};
}

Result<> check_strangers(NodeSettings& node, const ListenerSettings& listener) {
  if (listener.security.authenticates() || !node.is_secured()) return {};
  if (node.enforces_acls() &&
      !contains(split_list(node.layers().text("super.users"), ';'), "User:ANONYMOUS")) {
    return failure(
        "nodes use listener {}, which authenticates nobody; give it SASL or "
        "ssl.client.auth=required, or on a private network add User:ANONYMOUS to super.users",
        printable(listener.name));
  }
  node.file.warnings.push_back(
      fmt::format("listener {} authenticates nobody, so whoever can reach it can pose as a node",
                  printable(listener.name)));
  return {};
}

// Ignoring these would let in, or keep in, somebody whom the file means to keep out.
Result<> refuse_plug_ins(const Properties& given) {
  for (const auto& [name, value] : given) {
    const bool is_plug_in =
        (name.ends_with("principal.builder.class") &&
         !value.ends_with(".DefaultKafkaPrincipalBuilder")) ||
        name.ends_with("callback.handler.class") || name == "client.quota.callback.class" ||
        name.ends_with("sasl.login.class") || name.ends_with("ssl.engine.factory.class");
    if (is_plug_in && !value.empty())
      return failure("{} is set, but Paceline has no plug-ins", printable(name));
    if (name == "delegation.token.secret.key" && !value.empty())
      return failure("{} is set, but Paceline has no delegation tokens", name);
    if (name.ends_with("connections.max.reauth.ms") && value != "0")
      return failure("{} is set, but Paceline has no re-authentication", printable(name));
  }
  return {};
}

// A node that is only a controller has no listener like the brokers', and uses whatever it has.
Result<ListenerSecurity> guess_way_to_brokers(const NodeSettings& node) {
  std::string listener = to_upper(node.layers().text("inter.broker.listener.name"));
  if (listener.empty()) listener = to_upper(node.layers().text("security.inter.broker.protocol"));
  ListenerSecurity way =
      security_between_nodes(node, listener, "sasl.mechanism.inter.broker.protocol")
          .value_or(ListenerSecurity{});
  if (!way.tls) way.tls = node.to_controllers.tls;
  if (!way.tls) {
    TlsSettings tls = read_tls(node, listener, true).value_or(TlsSettings{});
    if (!tls.identity.empty() || !tls.trust.empty()) way.tls = std::move(tls);
  }
  if (!way.login) way.login = node.to_controllers.login;
  for (const char* mechanism : {"SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"}) {
    const Login login = login_for(node, listener, mechanism).value_or(Login{});
    if (!way.login && is_complete(login)) way.login = login;
  }
  return way;
}

Result<> parse_ways_out(NodeSettings& node, const std::string& controller_listener) {
  if (!controller_listener.empty())
    node.to_controllers = TRY(
        security_between_nodes(node, controller_listener, "sasl.mechanism.controller.protocol"));
  node.to_brokers =
      TRY(node.is_broker ? security_between_nodes(node, node.peer_listener,
                                                  "sasl.mechanism.inter.broker.protocol")
                         : guess_way_to_brokers(node));
  return {};
}

// A slip in a listener's name would leave it more open than the file means it to be.
void warn_of_stray_names(NodeSettings& node, const std::vector<std::string>& controller_names) {
  std::vector<std::string> known = controller_names;
  known.emplace_back("HTTP");
  const auto mapped = split_list(to_upper(node.layers().text("listener.security.protocol.map")));
  const bool has_security = std::ranges::any_of(mapped, [](const std::string& item) {
    const auto pair = split_list(item, ':');
    return pair.size() == 2 && pair[0] != pair[1] && pair[1] != "PLAINTEXT";
  });
  for (const ListenerSettings& listener : node.listeners) {
    known.push_back(listener.name);
    const bool is_mapped = std::ranges::any_of(mapped, [&](const std::string& item) {
      return trim(item.substr(0, item.find(':'))) == listener.name;
    });
    if (has_security && !is_mapped && !listener.for_controller &&
        !SecurityProtocol::parse(listener.name))
      node.file.warnings.push_back(
          fmt::format("listener {} is not in listener.security.protocol.map, and so is PLAINTEXT",
                      printable(listener.name)));
  }
  for (const auto& setting : node.file.of_listeners) {
    if (std::ranges::none_of(known, [&](const std::string& name) {
          return setting.first.starts_with(listener_prefix(name));
        }))
      node.file.warnings.push_back(
          fmt::format("{} is ignored: there is no such listener", quoted(setting.first)));
  }
}

}  // namespace

bool NodeSettings::is_secured() const {
  return enforces_acls() || std::ranges::any_of(listeners, &ListenerSecurity::authenticates,
                                                &ListenerSettings::security);
}

Result<> parse_security(NodeSettings& node, const Properties& given) {
  const auto is_private = [&](const ListenerSettings& listener) {
    return listener.for_controller && listener.bind.port == 0;
  };
  for (ListenerSettings& listener : node.listeners) {
    if (!is_private(listener))
      listener.security =
          TRY(security_of(node, listener.name, TRY(protocol_of(node, listener.name))));
  }
  if (auto& http = node.http_listener; http && http->security.tls) {
    http->security.tls = TRY(read_tls(node, http->name, true));
    TRY(check_served(*http, nullptr));
  }
  const auto controller_names =
      split_list(to_upper(node.layers().text("controller.listener.names")));
  const std::string dialled_controller = controller_names.empty() ? "" : controller_names.front();
  TRY(parse_ways_out(node, dialled_controller));
  if (node.is_broker) warn_of_stray_names(node, controller_names);
  if (node.is_secured()) TRY(refuse_plug_ins(given));

  for (ListenerSettings& listener : node.listeners) {
    if (is_private(listener)) {
      // Other users of this machine can reach it too.
      if (node.is_secured())
        listener.security = {.mechanisms = {std::string{plain_mechanism}},
                             .login = Login{std::string{plain_mechanism}}};
      node.to_controllers = listener.security;
    }
    const ListenerSecurity* dialled =
        listener.name == node.peer_listener ? &node.to_brokers : nullptr;
    if (listener.name == dialled_controller) dialled = &node.to_controllers;
    TRY(check_served(listener, dialled));
    if (listener.for_controller || listener.name == node.peer_listener)
      TRY(check_strangers(node, listener));
  }
  return {};
}

}  // namespace paceline
