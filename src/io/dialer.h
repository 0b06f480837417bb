#pragma once

#include "io/channel.h"
#include "io/connector.h"
#include "io/peer_message.h"

namespace paceline {

class DialerHandler {
 public:
  virtual ~DialerHandler() = default;

  // The dialer fills in the versions.
  virtual Hello introduce() = 0;

  // An error from either of these drops the connection. Neither may destroy the dialer.
  virtual Result<> on_open(const HelloReply& reply) = 0;
  virtual Result<> on_message(const Bytes& frame) = 0;

  virtual void on_refusal(const HelloReply& /*reply*/) {}

  // After each lost connection and each failed attempt.
  virtual void on_down(const Error& reason) = 0;
};

// Keeps a connection to another node, and opens it again whenever it is lost.
class Dialer final : private ChannelHandler {
 public:
  struct Options {
    Duration longest_backoff = 250ms;
    // A connection that brings nothing for this long is dropped. Empty allows any silence.
    std::optional<Duration> silence_limit;
    Connector connector;
  };

  Dialer(Loop& loop, Endpoint endpoint, Options options, DialerHandler& handler);

  const Endpoint& endpoint() const { return endpoint_; }
  bool is_open() const { return open_; }
  Instant last_received() const { return open_ ? channel_->last_received() : Instant{}; }
  std::size_t queued_bytes() const { return channel_ ? channel_->queued_bytes() : 0; }

  // Dropped unless the connection is open.
  template <typename Message>
  void send(const Message& message) {
    if (open_) channel_->send(peer_frame(message));
  }

  void drop(const Error& reason);

  // For when there is news that the peer is back.
  void retry_now();

 private:
  void dial();
  void on_connected(Result<std::unique_ptr<Socket>> socket);
  Result<> finish_handshake(const Bytes& frame);
  void on_deadline();

  void on_frame(Bytes frame) override;
  void on_close(const Error& reason) override { drop(reason); }

  Loop& loop_;
  Endpoint endpoint_;
  Options options_;
  DialerHandler& handler_;
  std::unique_ptr<Channel> channel_;
  std::shared_ptr<void> connecting_;
  bool open_ = false;
  Instant opened_at_;
  Duration backoff_{};
  Timer redial_;
  Timer deadline_;
  Lifetime attempt_;
};

}  // namespace paceline
