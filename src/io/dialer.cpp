#include "io/dialer.h"

#include "base/text.h"

namespace paceline {
namespace {

constexpr Duration handshake_limit = 2s;
constexpr Duration shortest_backoff = 2ms;

}  // namespace

Dialer::Dialer(Loop& loop, Endpoint endpoint, Options options, DialerHandler& handler)
    : loop_(loop),
      endpoint_(std::move(endpoint)),
      options_(std::move(options)),
      handler_(handler),
      redial_(loop, [this] { dial(); }),
      deadline_(loop, [this] { on_deadline(); }) {
  redial_.arm({});
}

void Dialer::retry_now() {
  if (redial_.armed()) redial_.arm({});
}

void Dialer::dial() {
  deadline_.arm(handshake_limit);
  connecting_ = connect_by(options_.connector, loop_, endpoint_,
                           attempt_.guard([this](Result<std::unique_ptr<Socket>> socket) {
                             on_connected(std::move(socket));
                           }));
}

void Dialer::on_connected(Result<std::unique_ptr<Socket>> socket) {
  connecting_.reset();
  if (!socket) return drop(socket.error());
  ChannelHandler& self = *this;
  channel_ = std::make_unique<Channel>(loop_, std::move(*socket), self, max_handshake_size);
  Hello hello = handler_.introduce();
  hello.oldest_version = oldest_peer_version;
  hello.newest_version = newest_peer_version;
  channel_->send(peer_frame(hello));
}

void Dialer::on_frame(Bytes frame) {
  if (const Result<> handled = open_ ? handler_.on_message(frame) : finish_handshake(frame);
      !handled) {
    drop(handled.error());
  }
}

Result<> Dialer::finish_handshake(const Bytes& frame) {
  if (!holds<HelloReply>(frame)) return failure("it is not a Paceline node");
  const auto reply = TRY(decode<HelloReply>(frame.from(1)));
  if (reply.refusal) {
    handler_.on_refusal(reply);
    return failure("refused: {}", printable(*reply.refusal));
  }
  open_ = true;
  opened_at_ = loop_.now();
  channel_->set_max_frame_size(max_peer_frame_size);
  deadline_.cancel();
  if (options_.silence_limit) deadline_.arm(*options_.silence_limit);
  return handler_.on_open(reply);
}

void Dialer::on_deadline() {
  if (!open_ || !options_.silence_limit) return drop({"no answer", std::errc::timed_out});
  const Instant deadline = channel_->last_received() + *options_.silence_limit;
  if (deadline > loop_.now()) return deadline_.arm_at(deadline);
  drop({fmt::format("silent for {} ms", to_millis(*options_.silence_limit)), std::errc::timed_out});
}

void Dialer::drop(const Error& reason) {
  // A connection that fails as soon as it opens must not be retried in a tight loop.
  const bool was_healthy = open_ && loop_.now() - opened_at_ > options_.longest_backoff;
  backoff_ = was_healthy ? Duration{}
                         : std::clamp(2 * backoff_, shortest_backoff, options_.longest_backoff);
  // Handshakes are costly, and a wrong password or certificate is not mended in a moment.
  if (reason.code == std::errc::permission_denied) backoff_ = 1s;
  open_ = false;
  connecting_.reset();
  channel_.reset();
  attempt_.renew();
  deadline_.cancel();
  redial_.arm(backoff_);
  handler_.on_down(reason);
}

}  // namespace paceline
