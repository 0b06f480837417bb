#include "io/reception.h"

namespace paceline {

class Reception::Visitor final : private ChannelHandler {
 public:
  Visitor(Reception& reception, std::uint64_t id, std::unique_ptr<Socket> socket)
      : reception_(reception),
        id_(id),
        channel_(reception.loop_, std::move(socket), *this, max_handshake_size),
        patience_(reception.loop_, [this] { on_close({}); }) {
    patience_.arm(5s);
  }

 private:
  void on_frame(Bytes frame) override {
    if (holds<Hello>(frame)) {
      if (const auto hello = decode<Hello>(frame.from(1)))
        reception_.on_hello_(*hello, std::move(channel_).release());
    }
    on_close({});
  }
  void on_close(const Error& /*reason*/) override {
    reception_.visitors_.erase(std::uint64_t{id_});
  }

  Reception& reception_;
  std::uint64_t id_;
  Channel channel_;
  Timer patience_;
};

Reception::Reception(Loop& loop, Callback<const Hello&, std::unique_ptr<Socket>> on_hello)
    : loop_(loop), on_hello_(std::move(on_hello)) {}

Reception::~Reception() = default;

void Reception::accept(std::unique_ptr<Socket> socket) {
  // A real node says hello at once, so in a crowd the longest wait is the least likely to be one.
  constexpr std::size_t most_visitors = 128;
  if (visitors_.size() == most_visitors) visitors_.erase(visitors_.begin());
  const std::uint64_t id = next_id_++;
  visitors_[id] = std::make_unique<Visitor>(*this, id, std::move(socket));
}

PeerConnection::PeerConnection(Loop& loop, std::unique_ptr<Socket> socket, const HelloReply& reply,
                               std::optional<Duration> silence_limit, Handlers handlers)
    : loop_(loop),
      takes_messages_(!reply.refusal && handlers.on_message),
      silence_limit_(reply.refusal ? 1s : silence_limit),
      handlers_(std::move(handlers)),
      channel_(loop, std::move(socket), *this, takes_messages_ ? max_peer_frame_size : 0),
      silence_check_(loop, [this] { check_silence(); }) {
  send(reply);
  if (silence_limit_) silence_check_.arm(*silence_limit_);
}

void PeerConnection::on_frame(Bytes frame) {
  if (!takes_messages_ || !handlers_.on_message(frame)) on_close({});
}

void PeerConnection::on_close(const Error& /*reason*/) {
  std::exchange(handlers_.on_end, nullptr)();
}

void PeerConnection::check_silence() {
  const Instant deadline = channel_.last_received() + silence_limit_.value_or(0s);
  if (deadline > loop_.now()) return silence_check_.arm_at(deadline);
  on_close({});
}

}  // namespace paceline
