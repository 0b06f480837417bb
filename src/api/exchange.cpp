#include "api/exchange.h"

#include "api/connection.h"

namespace paceline {

Exchange::Exchange(Connection& connection, std::uint64_t sequence, const ApiInfo& api,
                   const RequestHeader& header)
    : connection_(&connection),
      alive_(connection.lifetime_.watch()),
      sequence_(sequence),
      api_(&api),
      version_(header.version),
      correlation_id_(header.correlation_id),
      listener_(&connection.listener_.name) {}

const std::string& Exchange::client_id() const { return connection_->client_id_; }

std::string Exchange::client_host() const {
  const std::string address = connection_->channel_.peer_name();
  return "/" + address.substr(0, address.rfind(':'));
}

const Identity& Exchange::identity() const { return connection_->identity_; }

void Exchange::mute(Duration time) const {
  if (!alive_.expired() && time > Duration{}) connection_->unmute_.arm(time);
}

std::unique_ptr<FetchSession>& Exchange::fetch_session() const {
  return connection_->fetch_session_;
}

void Exchange::then_close() const {
  if (!alive_.expired()) connection_->slot(sequence_).then_close = true;
}

Duration Exchange::connection_age() const {
  return alive_.expired() ? Duration{} : connection_->context_.loop().now() - connection_->opened_;
}

void Exchange::hold(std::shared_ptr<void> state) const {
  if (!alive_.expired()) connection_->slot(sequence_).held = std::move(state);
}

void Exchange::finish(Payload frame) const {
  if (!alive_.expired()) connection_->finish(sequence_, std::move(frame));
}

}  // namespace paceline
