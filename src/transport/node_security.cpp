#include "transport/node_security.h"

#include "base/text.h"
#include "security/scram.h"
#include "transport/secure_connector.h"

namespace paceline {
namespace {

constexpr Duration reload_interval = 2s;

}  // namespace

Result<std::unique_ptr<NodeSecurity>> NodeSecurity::load(const NodeSettings& settings,
                                                         const ReadFile& read_file) {
  auto security = std::make_unique<NodeSecurity>(settings);
  Authorizer& authorizer = security->authorizer_;
  authorizer.is_on = settings.enforces_acls();
  authorizer.allows_uncovered = settings.layers().flag("allow.everyone.if.no.acl.found");
  for (const std::string& principal : split_list(settings.layers().text("super.users"), ';')) {
    if (authorizer.is_on && !principal.contains(':'))
      return failure("super.users has {}, which is not TYPE:NAME, as in User:admin",
                     quoted(principal));
    authorizer.super_users.insert(principal);
  }
  security->to_controllers_ =
      TRY(security->load_way_out("connections to controllers", settings.to_controllers, read_file));
  auto to_brokers =
      security->load_way_out("connections to brokers", settings.to_brokers, read_file);
  // A plaintext controller's stores may be leftovers. If a broker does need them, its watch says
  // so.
  const bool is_a_guess = !settings.is_broker && !settings.to_controllers.tls;
  if (!to_brokers && is_a_guess) to_brokers = WayOut{nullptr, settings.to_brokers.login};
  security->to_brokers_ = TRY(std::move(to_brokers));
  for (const ListenerSettings& listener : settings.listeners)
    TRY(security->load_listener(listener, read_file));
  if (settings.http_listener) TRY(security->load_listener(*settings.http_listener, read_file));
  return security;
}

Result<std::shared_ptr<TlsContext>> NodeSecurity::load_tls(std::string owner,
                                                           const std::optional<TlsSettings>& tls,
                                                           const ReadFile& read_file) {
  if (!tls) return nullptr;
  auto context = TlsContext::load(*tls, read_file);
  if (!context) return failure("{}: {}", owner, context.error().message);
  contexts_.emplace_back(std::move(owner), *context);
  return context;
}

// Whoever has a node's own password or key could be that node anyway, so it is a super user.
Result<NodeSecurity::WayOut> NodeSecurity::load_way_out(std::string owner,
                                                        const ListenerSecurity& security,
                                                        const ReadFile& read_file) {
  WayOut way{TRY(load_tls(std::move(owner), security.tls, read_file)), security.login};
  if (way.login) {
    if (way.login->user.empty())
      way.login = {way.login->mechanism, "node-" + random_secret(), random_secret()};
    authorizer_.super_users.insert(principal_of(way.login->user));
  } else if (way.tls && security.tls->client_auth != ClientAuth::none &&
             !security.tls->identity.empty()) {
    const PrincipalRules rules = TRY(PrincipalRules::parse(security.tls->mapping_rules));
    authorizer_.super_users.insert(principal_of(TRY(rules.user_of(way.tls->subject()))));
  }
  return way;
}

Result<> NodeSecurity::load_listener(const ListenerSettings& listener, const ReadFile& read_file) {
  const ListenerSecurity& security = listener.security;
  ListenerKeys& keys = keys_[&listener];
  keys.tls = TRY(load_tls("listener " + printable(listener.name), security.tls, read_file));
  if (security.tls) keys.rules = TRY(PrincipalRules::parse(security.tls->mapping_rules));

  const bool is_http = settings_.http_listener && &listener == &*settings_.http_listener;
  for (const ListenerSettings& source : settings_.listeners) {
    if (&source != &listener && !is_http) continue;
    for (const auto& [user, password] : source.security.plain_users)
      keys.users.add_plain_user(user, password);
  }
  // Not on listeners for clients, where files often have a placeholder for a login.
  if (is_http || (!security.mechanisms.empty() &&
                  (listener.for_controller || listener.name == settings_.peer_listener))) {
    const auto ways = listener.for_controller ? std::array{&to_controllers_, &to_brokers_}
                                              : std::array{&to_brokers_, &to_controllers_};
    for (const WayOut* way : ways) {
      if (way->login) keys.users.add_node(*way->login);
    }
  }
  return {};
}

bool NodeSecurity::is_node(const ListenerSettings& listener, const Identity& who) const {
  const bool is_super_user = authorizer_.super_users.contains(who.principal);
  if (authorizer_.is_on) return is_super_user;
  if (!listener.security.authenticates()) return true;
  const std::vector<std::string>& mechanisms = listener.security.mechanisms;
  if (!is_super_user || mechanisms.empty()) return is_super_user;
  // Without ACLs any user can set any password in the metadata, so only the file's prove anything.
  const auto is_own = [&](const WayOut& way) { return way.login && way.login->user == who.user(); };
  const bool is_plain_only = mechanisms.size() == 1 && mechanisms.front() == plain_mechanism;
  return is_own(to_brokers_) || is_own(to_controllers_) ||
         (is_plain_only && keys_of(listener).users.is_in_file(std::string{who.user()}));
}

Connector NodeSecurity::to_controllers() const {
  return secure_connector(to_controllers_.tls, to_controllers_.login);
}

Connector NodeSecurity::to_broker(const BrokerDescription& broker) const {
  std::shared_ptr<const TlsContext> tls = to_brokers_.tls ? to_brokers_.tls : to_controllers_.tls;
  std::optional<Login> login = to_brokers_.login ? to_brokers_.login : to_controllers_.login;
  // During a change of protocol, the settings may be those of a listener that is not yet in use.
  for (const ListenerSettings& listener : settings_.listeners) {
    if (listener.name != broker.peer_listener || listener.name == settings_.peer_listener) continue;
    if (keys_of(listener).tls) tls = keys_of(listener).tls;
    if (listener.security.login) login = listener.security.login;
  }
  if (!broker.peer_tls) tls.reset();
  if (broker.peer_mechanism.empty()) login.reset();
  if (login) login->mechanism = broker.peer_mechanism;
  if (broker.peer_tls == (tls != nullptr) && broker.peer_mechanism.empty() != login.has_value())
    return secure_connector(tls, login);
  return [id = broker.id](Loop& loop, const Endpoint& /*endpoint*/, Connected done) {
    loop.post([id, done = std::move(done)]() mutable {
      done(std::unexpected(Error{
          fmt::format("this node lacks the ssl or sasl settings for broker {}'s listener", id),
          std::errc::permission_denied}));
    });
    return nullptr;
  };
}

void NodeSecurity::watch_files(Loop& loop, Logger& logger) {
  if (contexts_.empty()) return;
  for (const auto& [listener, keys] : keys_) {
    if (keys.tls && !keys.tls->is_in_date())
      logger.warn(
          "the certificate of listener {} has expired or is not valid yet, so clients will refuse "
          "it",
          listener->name);
  }
  next_reload_.emplace(loop, [this, &loop, &logger] {
    loop.offload([this, &logger] { reload_files(logger); },
                 lifetime_.guard([this] { next_reload_->arm(reload_interval); }));
  });
  next_reload_->arm(reload_interval);
}

void NodeSecurity::reload_files(Logger& logger) const {
  for (const auto& [owner, context] : contexts_) {
    const Result<bool> changed = context->reload();
    if (!changed)
      logger.error("keeping the old certificates for {}: {}", owner, changed.error().message);
    if (changed.value_or(false)) logger.info("loaded new certificates for {}", owner);
  }
}

}  // namespace paceline
