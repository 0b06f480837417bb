#include "client/broker_connection.h"

#include "base/ranges.h"
#include "protocol/api_versions.h"
#include "protocol/headers.h"

namespace paceline {
namespace {

constexpr std::int16_t handshake_version = 3;
constexpr std::size_t largest_handshake = 64 * kib;
constexpr std::size_t largest_response = 256 * mib;

}  // namespace

BrokerConnection::BrokerConnection(Loop& loop, Endpoint endpoint, ClientOptions options,
                                   Task on_lost)
    : loop_(loop),
      endpoint_(std::move(endpoint)),
      options_(std::move(options)),
      on_lost_(std::move(on_lost)),
      connect_deadline_(loop, [this] { close({endpoint_.to_string() + " does not answer"}); }),
      call_deadline_(loop, [this] { on_deadline(); }) {}

Unanswered BrokerConnection::malformed(const ApiInfo& api, const Error& fault) {
  return {{fmt::format("the {} response is malformed: {}", api.name, fault.message)}, true};
}

void BrokerConnection::start(Call call, Duration timeout) {
  call.deadline = loop_.now() + timeout;
  call_deadline_.arm_by(call.deadline);
  if (state_ == State::open) return transmit(std::move(call));
  unsent_.push_back(std::move(call));
  if (state_ == State::closed) connect();
}

void BrokerConnection::connect() {
  state_ = State::connecting;
  connect_deadline_.arm(options_.connect_timeout);
  connecting_ = connect_by(options_.connector, loop_, endpoint_,
                           attempt_.guard([this](Result<std::unique_ptr<Socket>> socket) {
                             on_connected(std::move(socket));
                           }));
}

void BrokerConnection::on_connected(Result<std::unique_ptr<Socket>> socket) {
  connecting_.reset();
  if (!socket) return close(socket.error());
  ChannelHandler& handler = *this;
  channel_ = std::make_unique<Channel>(loop_, std::move(*socket), handler, largest_handshake);
  Writer out = begin_request(ApiVersionsRequest::api, handshake_version, 0, options_.client_id);
  ApiVersionsRequest{.software_name = "paceline", .software_version = PACELINE_VERSION}.encode(out);
  channel_->send(std::move(out).finish());
}

Result<> BrokerConnection::finish_handshake(Bytes frame) {
  Reader in(std::move(frame));
  read_response_header(in, ApiVersionsRequest::api, handshake_version);
  const auto response = decode<ApiVersionsResponse>(in);
  if (!response || response->error != ErrorCode::none) {
    return failure("{} does not speak a Kafka protocol that we know", endpoint_.to_string());
  }
  versions_.clear();
  for (const auto& api : response->apis) versions_[api.key] = {api.min_version, api.max_version};
  state_ = State::open;
  connect_deadline_.cancel();
  channel_->set_max_frame_size(largest_response);
  for (Call& call : std::exchange(unsent_, {})) transmit(std::move(call));
  return {};
}

void BrokerConnection::transmit(Call call) {
  const auto* served = find_in(versions_, call.api.key);
  if (served == nullptr || served->second < call.api.min_version ||
      served->first > call.api.max_version) {
    Error error{fmt::format("{} does not serve {} requests", endpoint_.to_string(), call.api.name),
                std::errc::not_supported};
    return loop_.post(
        lifetime_.guard([finish = std::move(call.finish), error = std::move(error)]() mutable {
          finish(std::unexpected(Unanswered{std::move(error)}));
        }));
  }
  call.version = std::min(served->second, call.api.max_version);
  call.correlation_id = static_cast<std::int32_t>(++requests_sent_ & INT32_MAX);
  Writer out = begin_request(call.api, call.version, call.correlation_id, options_.client_id);
  std::exchange(call.encode, nullptr)(out);
  channel_->send(std::move(out).finish());
  (call.one_way ? unflushed_ : unanswered_).push_back(std::move(call));
}

void BrokerConnection::on_frame(Bytes frame) {
  if (state_ != State::open) {
    if (const auto opened = finish_handshake(std::move(frame)); !opened) close(opened.error());
    return;
  }
  Reader in(std::move(frame));
  if (unanswered_.empty() ||
      read_response_header(in, unanswered_.front().api, unanswered_.front().version) !=
          unanswered_.front().correlation_id) {
    return close({endpoint_.to_string() + " answered a request that was not sent"});
  }
  Call call = std::move(unanswered_.front());
  unanswered_.pop_front();
  call.finish(&in);
}

void BrokerConnection::on_drained() {
  if (unflushed_.empty()) return;
  const auto alive = lifetime_.watch();
  for (Call& call : std::exchange(unflushed_, {})) {
    if (!alive.expired()) call.finish(nullptr);
  }
}

void BrokerConnection::on_deadline() {
  for (const auto* calls : {&unsent_, &unflushed_, &unanswered_}) {
    for (const Call& call : *calls) {
      if (call.deadline <= loop_.now()) {
        return close({fmt::format("{} did not answer a {} request in time", endpoint_.to_string(),
                                  call.api.name),
                      std::errc::timed_out});
      }
      call_deadline_.arm_by(call.deadline);
    }
  }
}

void BrokerConnection::on_close(const Error& reason) {
  if (state_ == State::open && on_lost_) loop_.defer(lifetime_.guard([this] { on_lost_(); }));
  close({fmt::format("lost the connection to {}: {}", endpoint_.to_string(), reason.message),
         reason.code == std::errc::permission_denied ? reason.code : std::errc{}});
}

void BrokerConnection::close(const Error& reason) {
  state_ = State::closed;
  connecting_.reset();
  channel_.reset();
  attempt_.renew();
  connect_deadline_.cancel();
  call_deadline_.cancel();

  // Taken first, since a callback may send again and so begin the next connection.
  std::deque<Call> failed = std::exchange(unanswered_, {});
  std::ranges::move(std::exchange(unflushed_, {}), std::back_inserter(failed));
  const std::size_t transmitted = failed.size();
  std::ranges::move(std::exchange(unsent_, {}), std::back_inserter(failed));
  const auto alive = lifetime_.watch();
  for (std::size_t i = 0; i < failed.size() && !alive.expired(); ++i) {
    failed[i].finish(std::unexpected(Unanswered{reason, i < transmitted}));
  }
}

}  // namespace paceline
