#pragma once

#include <map>
#include <optional>

#include "io/socket.h"
#include "sim/world/scheduler.h"

namespace paceline::sim {

class Connection;
class Host;
class Process;
class SimLoop;

// Traffic from one host to another: all of it, or only that of the connections made to one port,
// by either of the two.
struct Route {
  const Host* from;
  const Host* to;
  std::optional<std::uint16_t> port;

  bool operator==(const Route&) const = default;
  bool covers(const Route& other) const {
    return from == other.from && to == other.to && (!port || port == other.port);
  }
  Route reversed() const { return {to, from, port}; }
};

// Who can reach whom, and who listens where. An address is a host's name; "localhost" and
// "127.0.0.1" mean the caller's own host.
class Network {
 public:
  explicit Network(Scheduler& scheduler) : scheduler_(scheduler) {}

  // Nothing gets from one host to the other. Connections stay open, and go on when it is lifted.
  // Blocks are counted, so overlapping faults do not lift each other.
  void block(const Route& route) { blocks_.push_back(route); }
  void unblock(const Route& route);
  void block(const Host& from, const Host& to) { block({&from, &to}); }
  void unblock(const Host& from, const Host& to) { unblock({&from, &to}); }
  void partition(const Host& a, const Host& b);  // Blocks both ways.

  // Adds to the latency of what is sent from now on. Zero ends that.
  void delay(const Route& route, Duration extra);

  void heal();  // Lifts every block and every delay.
  bool delivers(const Route& route) const;
  bool hinders(const Host& host) const;
  Duration draw_latency(const Route& route);

  // Breaks the connections between two hosts, or a share of them. Data on its way is lost.
  void reset_connections(const Host& a, const Host& b, std::uint64_t one_in = 1);

  // For the other parts of the world.
  void attach(Host& host);
  void connect(SimLoop& loop, const Endpoint& endpoint,
               Callback<Result<std::unique_ptr<Socket>>> done);
  Result<std::unique_ptr<Listener>> listen(SimLoop& loop, const Endpoint& endpoint,
                                           Callback<std::unique_ptr<Socket>> on_accept);
  void close_sockets_of(const Process& process);
  void forget_connections_of(const Host& host);
  void retransmit();

 private:
  struct Acceptor;
  struct Attempt;
  class SimListener;

  Host* resolve(const std::string& name, Host& own) const;
  std::shared_ptr<Acceptor> acceptor_at(const Endpoint& address) const;
  std::uint16_t unused_port(const Host& host);
  void knock(Attempt attempt, Duration wait);
  Result<std::unique_ptr<Socket>> answer(SimLoop& caller, const Endpoint& address);
  std::vector<std::shared_ptr<Connection>> live_connections();

  Scheduler& scheduler_;
  std::map<std::string, Host*> hosts_;
  std::vector<Route> blocks_;
  std::vector<std::pair<Route, Duration>> delays_;
  std::map<Endpoint, std::weak_ptr<Acceptor>> acceptors_;
  std::vector<std::weak_ptr<Connection>> connections_;
  std::uint32_t ports_given_ = 0;
};

}  // namespace paceline::sim
