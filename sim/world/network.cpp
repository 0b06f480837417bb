#include "sim/world/network.h"

#include "base/ranges.h"
#include "sim/world/connection.h"
#include "sim/world/process.h"
#include "sim/world/sim_socket.h"

namespace paceline::sim {
namespace {

constexpr Duration connect_limit = 5s;
constexpr Duration syn_interval = 1s;

}  // namespace

struct Network::Acceptor {
  SimLoop& loop;
  Callback<std::unique_ptr<Socket>> on_accept;
};

struct Network::Attempt {
  SimLoop& loop;
  Endpoint endpoint;
  Instant deadline;
  Callback<Result<std::unique_ptr<Socket>>> done;

  void finish(Result<std::unique_ptr<Socket>> result, Duration delay) && {
    Task tell = [done = std::move(done), result = std::move(result)]() mutable {
      done(std::move(result));
    };
    loop.in_background(
        delay, [&loop = loop, tell = std::move(tell)]() mutable { loop.post(std::move(tell)); });
  }
  void fail(std::errc code) && {
    std::move(*this).finish(system_failure(code, "cannot connect to " + endpoint.to_string()), {});
  }
};

class Network::SimListener final : public Listener {
 public:
  SimListener(std::shared_ptr<Acceptor> acceptor, std::uint16_t port)
      : acceptor_(std::move(acceptor)), port_(port) {}
  std::uint16_t port() const override { return port_; }

 private:
  std::shared_ptr<Acceptor> acceptor_;
  std::uint16_t port_;
};

void Network::attach(Host& host) { hosts_[host.name()] = &host; }

void Network::unblock(const Route& route) {
  if (const auto found = std::ranges::find(blocks_, route); found != blocks_.end()) {
    blocks_.erase(found);
  }
  retransmit();
}

void Network::partition(const Host& a, const Host& b) {
  block(a, b);
  block(b, a);
}

void Network::delay(const Route& route, Duration extra) {
  std::erase_if(delays_, [&](const auto& delay) { return delay.first == route; });
  if (extra > Duration{}) delays_.emplace_back(route, extra);
}

void Network::heal() {
  blocks_.clear();
  delays_.clear();
  retransmit();
}

bool Network::delivers(const Route& route) const {
  return route.from->is_up() && route.to->is_up() &&
         std::ranges::none_of(blocks_, [&](const Route& block) { return block.covers(route); });
}

bool Network::hinders(const Host& host) const {
  const auto touches = [&](const Route& route) { return route.from == &host || route.to == &host; };
  return std::ranges::any_of(blocks_, touches) ||
         std::ranges::any_of(delays_, touches, &std::pair<Route, Duration>::first);
}

Duration Network::draw_latency(const Route& route) {
  Duration latency = scheduler_.draw_delay(scheduler_.timing().latency);
  for (const auto& [slow, extra] : delays_) {
    if (slow.covers(route)) latency += scheduler_.random().duration(extra / 2, extra);
  }
  return latency;
}

void Network::retransmit() {
  for (const auto& connection : live_connections()) connection->retransmit();
}

void Network::reset_connections(const Host& a, const Host& b, std::uint64_t one_in) {
  for (const auto& connection : live_connections()) {
    if (connection->joins(a, b) && scheduler_.random().one_in(one_in)) connection->reset();
  }
}

void Network::close_sockets_of(const Process& process) {
  for (const auto& connection : live_connections()) connection->close_ends_of(process);
  std::erase_if(acceptors_, [&](const auto& entry) {
    const auto acceptor = entry.second.lock();
    return !acceptor || &acceptor->loop.process() == &process;
  });
}

void Network::forget_connections_of(const Host& host) {
  for (const auto& connection : live_connections()) connection->forget_ends_on(host);
}

std::vector<std::shared_ptr<Connection>> Network::live_connections() {
  std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
  return {connections_.begin(), connections_.end()};
}

Host* Network::resolve(const std::string& name, Host& own) const {
  if (name.empty() || name == "localhost" || name == "127.0.0.1" || name == "0.0.0.0") return &own;
  const auto* found = find_in(hosts_, name);
  return found != nullptr ? *found : nullptr;
}

std::shared_ptr<Network::Acceptor> Network::acceptor_at(const Endpoint& address) const {
  const auto* found = find_in(acceptors_, address);
  return found != nullptr ? found->lock() : nullptr;
}

std::uint16_t Network::unused_port(const Host& host) {
  while (true) {
    const auto port = static_cast<std::uint16_t>(32768 + (ports_given_++ % 28000));
    if (!acceptor_at({host.name(), port})) return port;
  }
}

Result<std::unique_ptr<Listener>> Network::listen(SimLoop& loop, const Endpoint& endpoint,
                                                  Callback<std::unique_ptr<Socket>> on_accept) {
  Host& host = loop.process().host();
  const std::string action = "cannot listen on " + endpoint.to_string();
  if (resolve(endpoint.host, host) != &host) {
    return system_failure(std::errc::address_not_available, action);
  }
  const Endpoint address{host.name(), endpoint.port != 0 ? endpoint.port : unused_port(host)};
  if (acceptor_at(address)) return system_failure(std::errc::address_in_use, action);
  auto acceptor = std::make_shared<Acceptor>(loop, std::move(on_accept));
  acceptors_[address] = acceptor;
  return std::make_unique<SimListener>(std::move(acceptor), address.port);
}

void Network::connect(SimLoop& loop, const Endpoint& endpoint,
                      Callback<Result<std::unique_ptr<Socket>>> done) {
  knock({loop, endpoint, scheduler_.now() + connect_limit, std::move(done)}, {});
}

void Network::knock(Attempt attempt, Duration wait) {
  SimLoop& loop = attempt.loop;
  const Duration delay = wait + scheduler_.draw_delay(scheduler_.timing().latency);
  loop.in_background(delay, [this, &loop, attempt = std::move(attempt)]() mutable {
    Host& own = loop.process().host();
    const Host* target = resolve(attempt.endpoint.host, own);
    if (target == nullptr) return std::move(attempt).fail(std::errc::host_unreachable);
    if (scheduler_.now() >= attempt.deadline) return std::move(attempt).fail(std::errc::timed_out);
    const Route route{&own, target, attempt.endpoint.port};
    if (!delivers(route) || !delivers(route.reversed())) {
      return knock(std::move(attempt), syn_interval);
    }
    auto socket = answer(loop, {target->name(), attempt.endpoint.port});
    std::move(attempt).finish(std::move(socket), draw_latency(route.reversed()));
  });
}

Result<std::unique_ptr<Socket>> Network::answer(SimLoop& caller, const Endpoint& address) {
  const auto acceptor = acceptor_at(address);
  if (!acceptor) {
    return system_failure(std::errc::connection_refused,
                          "cannot connect to " + address.to_string());
  }
  Process& client = caller.process();
  const auto connection = std::make_shared<Connection>(client, unused_port(client.host()),
                                                       acceptor->loop.process(), address.port);
  connections_.push_back(connection);
  acceptor->loop.post([waiting = std::weak_ptr(acceptor),
                       socket = std::make_unique<SimSocket>(connection, Side::server)]() mutable {
    if (const auto listening = waiting.lock()) listening->on_accept(std::move(socket));
  });
  return std::make_unique<SimSocket>(connection, Side::client);
}

}  // namespace paceline::sim
