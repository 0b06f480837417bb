#pragma once

#include "client/broker_connection.h"

namespace paceline {

// One connection to each address. A broker takes a connection's requests in turn, so a producer, a
// consumer and the metadata each have a pool: a long fetch must not hide a change of leader.
class BrokerPool {
 public:
  BrokerPool(
      Loop& loop, ClientOptions options, std::function<void()> on_lost = [] {})
      : loop_(loop), options_(std::move(options)), on_lost_(std::move(on_lost)) {}

  BrokerConnection& to(const Endpoint& endpoint) {
    return connections_.try_emplace(endpoint, loop_, endpoint, options_, on_lost_).first->second;
  }

 private:
  Loop& loop_;
  ClientOptions options_;
  std::function<void()> on_lost_;
  std::map<Endpoint, BrokerConnection> connections_;
};

}  // namespace paceline
