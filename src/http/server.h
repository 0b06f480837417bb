#pragma once

#include <functional>
#include <map>

#include "http/message.h"
#include "io/loop.h"
#include "transport/admissions.h"

namespace paceline {

// Serves a bounded number of connections, one request of each at a time.
class HttpServer {
 public:
  // It must respond exactly once, and may do so at once.
  using Handler = std::function<void(const HttpRequest&, Respond)>;

  // Secures a new connection. Without one, they are plain.
  using Doorman = std::function<void(std::unique_ptr<Socket>, Admissions::Admitted)>;

  HttpServer(Loop& loop, Handler handler, Doorman doorman = {});
  ~HttpServer();

  Result<> listen(const Endpoint& endpoint);
  std::uint16_t port() const { return listener_->port(); }

 private:
  class Connection;

  void accept(std::unique_ptr<Socket> socket, Identity caller);
  std::size_t unsent_bytes() const;

  Loop& loop_;
  Handler handler_;
  Doorman doorman_;
  std::unique_ptr<Listener> listener_;
  std::map<std::uint64_t, std::unique_ptr<Connection>> connections_;  // The oldest first.
  std::uint64_t accepted_ = 0;
};

}  // namespace paceline
