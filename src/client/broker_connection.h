#pragma once

#include <deque>
#include <map>

#include "io/channel.h"
#include "io/connector.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

namespace paceline {

struct ClientOptions {
  std::string client_id = "paceline";
  Duration connect_timeout = 2s;  // Until the broker has told us its versions.
  Duration retry_backoff = 50ms;
  Connector connector;
};

// Why a request has no response.
struct Unanswered {
  Error error;
  bool may_have_arrived = false;
};

template <typename Response = void>
using Answered = std::expected<Response, Unanswered>;

// Pipelines Kafka requests to one address, each at the newest version that both sides know. It
// connects when there is something to send. A timeout, like any other fault, closes the socket and
// fails every outstanding request, oldest first. Callbacks may destroy the connection.
class BrokerConnection final : private ChannelHandler {
 public:
  // `on_lost` is called when the broker or the network ends an open connection.
  BrokerConnection(Loop& loop, Endpoint endpoint, ClientOptions options, Task on_lost = {});

  template <typename Request>
  void send(Request request, Duration timeout, Callback<Answered<typename Request::Response>> done,
            std::int16_t newest_version = Request::api.max_version) {
    using Response = typename Request::Response;
    auto finish = [done = std::move(done)](Answered<Reader*> body) mutable {
      if (!body) return done(std::unexpected(std::move(body).error()));
      auto response = decode<Response>(**body);
      if (!response) return done(std::unexpected(malformed(Request::api, response.error())));
      done(std::move(*response));
    };
    ApiInfo api = Request::api;
    api.max_version = newest_version;
    start({.api = api, .encode = encoder(std::move(request)), .finish = std::move(finish)},
          timeout);
  }

  // For Produce with acks=0, which succeeds once the socket has taken it.
  template <typename Request>
  void send_one_way(Request request, Duration timeout, Callback<Answered<>> done) {
    auto finish = [done = std::move(done)](Answered<Reader*> sent) mutable {
      if (!sent) return done(std::unexpected(std::move(sent).error()));
      done({});
    };
    start({.api = Request::api,
           .encode = encoder(std::move(request)),
           .finish = std::move(finish),
           .one_way = true},
          timeout);
  }

 private:
  struct Call {
    ApiInfo api;
    Callback<Writer&> encode;
    Callback<Answered<Reader*>> finish;
    bool one_way = false;
    Instant deadline;
    std::int16_t version = 0;
    std::int32_t correlation_id = 0;
  };
  enum class State : std::uint8_t { closed, connecting, open };

  template <typename Request>
  static Callback<Writer&> encoder(Request request) {
    return [request = std::move(request)](Writer& out) { request.encode(out); };
  }
  static Unanswered malformed(const ApiInfo& api, const Error& fault);

  void start(Call call, Duration timeout);
  void connect();
  void on_connected(Result<std::unique_ptr<Socket>> socket);
  Result<> finish_handshake(Bytes frame);
  void transmit(Call call);
  void on_deadline();
  void close(const Error& reason);

  void on_frame(Bytes frame) override;
  void on_close(const Error& reason) override;
  void on_drained() override;

  Loop& loop_;
  Endpoint endpoint_;
  ClientOptions options_;
  Task on_lost_;

  State state_ = State::closed;
  std::unique_ptr<Channel> channel_;
  std::shared_ptr<void> connecting_;
  std::map<std::int16_t, std::pair<std::int16_t, std::int16_t>> versions_;  // By API key.
  std::uint32_t requests_sent_ = 0;

  std::deque<Call> unsent_;     // Waiting for the connection to open.
  std::deque<Call> unflushed_;  // One-way, and still in the channel.
  std::deque<Call> unanswered_;

  Timer connect_deadline_;
  Timer call_deadline_;  // No later than the earliest call's deadline.
  Lifetime attempt_;
  Lifetime lifetime_;
};

}  // namespace paceline
