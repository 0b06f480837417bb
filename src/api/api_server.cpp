#include "api/api_server.h"
#include "api/api_versions.h"

namespace paceline {

ApiServer::ApiServer(const NodeSettings& settings, const NodeSecurity& security, Logger& logger,
                     std::vector<Shard*> shards, std::size_t index, ControllerGateway& controller,
                     std::size_t max_connections)
    : context_(settings, security, logger, std::move(shards), index, controller),
      admissions_({context_.loop(), logger, security,
                   [this] { return serving_ ? &context_.image().access() : nullptr; },
                   [this](const ApiVersionsRequest& request, std::int16_t version) {
                     return list_versions(context_, request, version);
                   }}),
      max_connections_(max_connections) {}

void ApiServer::accept(const ListenerSettings& listener, std::unique_ptr<Socket> socket,
                       std::shared_ptr<void> seat) {
  // Descriptors are kept back for the logs, which cannot do without them.
  const bool is_full = connections_.size() >= max_connections_;
  if (std::exchange(was_full_, is_full) != is_full && is_full) {
    context_.logger.warn(
        "refusing connections: shard {} has {}, all that the limit on open files allows",
        context_.index, max_connections_);
  }
  // A follower or the controller must still get in, and only its first frame tells it from a
  // client.
  const bool peers_only = is_full || !seat;
  if (peers_only && listener.name != context_.settings.peer_listener) return;
  constexpr std::size_t kept_for_peers = 16;
  if (connections_.size() + admissions_.size() >= max_connections_ + kept_for_peers) {
    if (admissions_.size() == 0) return;
    admissions_.drop_oldest();
  }

  admissions_.admit(listener, std::move(socket),
                    [this, &listener, peers_only, seat = std::move(seat)](
                        std::unique_ptr<Socket> admitted, Identity who) mutable {
                      ConnectionOwner& owner = *this;
                      const std::uint64_t id = next_id_++;
                      Connection& connection =
                          connections_
                              .try_emplace(id, context_, owner, id, listener, std::move(admitted),
                                           std::move(who), std::move(seat))
                              .first->second;
                      if (peers_only) connection.admit_only_peers();
                    });
}

void ApiServer::begin_serving() {
  serving_ = true;
  context_.producer_ids.lease_ahead();
  for (auto& [id, connection] : connections_) connection.resume();
}

void ApiServer::on_peer(const Hello& hello, std::unique_ptr<Socket> socket) {
  const std::string& cluster_id = context_.image().cluster().id;
  const HelloReply reply = answer_hello(
      hello, context_.settings.id, cluster_id.empty() ? std::nullopt : std::optional{cluster_id});
  if (reply.refusal || hello.purpose == PeerPurpose::watch) {
    constexpr std::size_t most_silent_peers = 16;
    if (silent_peers_.size() == most_silent_peers) silent_peers_.erase(silent_peers_.begin());
    const std::uint64_t id = next_id_++;
    silent_peers_.try_emplace(
        id, context_.loop(), std::move(socket), reply, std::nullopt,
        PeerConnection::Handlers{nullptr, [this, id] { silent_peers_.erase(id); }});
  } else if ((hello.purpose == PeerPurpose::replication || hello.purpose == PeerPurpose::repair ||
              hello.purpose == PeerPurpose::transactions) &&
             std::cmp_less(static_cast<std::uint32_t>(hello.target_shard),
                           context_.shards.size())) {
    context_.on_shard(static_cast<std::size_t>(hello.target_shard),
                      [hello, socket = std::move(socket)](Shard& shard) mutable {
                        shard.accept_peer(hello, std::move(socket));
                      });
  }
}

}  // namespace paceline
