#pragma once

#include <map>

#include "io/channel.h"
#include "io/peer_message.h"

namespace paceline {

// Holds new connections until they have said hello, and drops those that say anything else.
class Reception {
 public:
  Reception(Loop& loop, Callback<const Hello&, std::unique_ptr<Socket>> on_hello);
  ~Reception();

  void accept(std::unique_ptr<Socket> socket);

 private:
  class Visitor;

  Loop& loop_;
  Callback<const Hello&, std::unique_ptr<Socket>> on_hello_;
  std::map<std::uint64_t, std::unique_ptr<Visitor>> visitors_;
  std::uint64_t next_id_ = 0;
};

// The accepting end of a connection between nodes, after the hello.
class PeerConnection final : private ChannelHandler {
 public:
  struct Handlers {
    std::function<Result<>(const Bytes&)> on_message;  // May be null. An error ends it.
    std::function<void()> on_end;                      // Destroys this object.
  };

  // Sends `reply`. After a refusal it only waits for the peer to hang up.
  PeerConnection(Loop& loop, std::unique_ptr<Socket> socket, const HelloReply& reply,
                 std::optional<Duration> silence_limit, Handlers handlers);

  template <typename Message>
  void send(const Message& message) {
    channel_.send(peer_frame(message));
  }
  std::size_t queued_bytes() const { return channel_.queued_bytes(); }

 private:
  void on_frame(Bytes frame) override;
  void on_close(const Error& reason) override;
  void check_silence();

  Loop& loop_;
  bool takes_messages_;
  std::optional<Duration> silence_limit_;
  Handlers handlers_;
  Channel channel_;
  Timer silence_check_;
};

}  // namespace paceline
