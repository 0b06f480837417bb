#pragma once

#include "api/connection.h"
#include "io/reception.h"
#include "transport/admissions.h"

namespace paceline {

// The connections of one shard. Every member but the constructor and `loop` must be called on its
// loop.
class ApiServer final : private ConnectionOwner {
 public:
  ApiServer(const NodeSettings& settings, const NodeSecurity& security, Logger& logger,
            std::vector<Shard*> shards, std::size_t index, ControllerGateway& controller,
            std::size_t max_connections);

  Loop& loop() const { return context_.loop(); }

  // Without a seat, only another node gets in.
  void accept(const ListenerSettings& listener, std::unique_ptr<Socket> socket,
              std::shared_ptr<void> seat);

  // Requests wait until this is called, so that no client is shown an empty cluster.
  void begin_serving();

 private:
  bool is_serving() const override { return serving_; }
  void on_peer(const Hello& hello, std::unique_ptr<Socket> socket) override;
  void on_end(std::uint64_t id) override { connections_.erase(id); }

  ApiContext context_;
  Admissions admissions_;
  std::size_t max_connections_;
  bool serving_ = false;
  bool was_full_ = false;
  std::uint64_t next_id_ = 0;
  std::map<std::uint64_t, Connection> connections_;
  std::map<std::uint64_t, PeerConnection>
      silent_peers_;  // Controllers' watches, and refused nodes.
};

}  // namespace paceline
