#include "transport/secure_connector.h"

#include "base/text.h"
#include "io/channel.h"
#include "protocol/headers.h"
#include "protocol/sasl_authenticate.h"
#include "protocol/sasl_handshake.h"
#include "security/sasl.h"
#include "transport/tls_socket.h"

namespace paceline {
namespace {

class SecureConnecting final : private ChannelHandler {
 public:
  SecureConnecting(Loop& loop, Endpoint endpoint, std::shared_ptr<const TlsContext> tls,
                   std::optional<Login> login, Connected done)
      : loop_(loop),
        endpoint_(std::move(endpoint)),
        tls_(std::move(tls)),
        login_(std::move(login)),
        done_(std::move(done)) {
    loop_.connect(endpoint_, lifetime_.guard([this](Result<std::unique_ptr<Socket>> socket) {
      socket ? encrypt(std::move(*socket)) : finish(std::move(socket));
    }));
  }

 private:
  static constexpr std::int16_t version = 1;

  void encrypt(std::unique_ptr<Socket> socket) {
    if (!tls_) return log_in(std::move(socket));
    handshake_.emplace(loop_, std::make_unique<TlsSocket>(std::move(socket), *tls_, endpoint_.host),
                       [this](Result<std::unique_ptr<TlsSocket>> secured) {
                         secured ? log_in(std::move(*secured)) : on_close(secured.error());
                       });
  }

  void log_in(std::unique_ptr<Socket> socket) {
    if (!login_) return finish(std::move(socket));
    ChannelHandler& self = *this;
    channel_.emplace(loop_, std::move(socket), self, 64 * kib);
    send(SaslHandshakeRequest{login_->mechanism});
  }

  template <typename Request>
  void send(const Request& request) {
    Writer out = begin_request(Request::api, version, 0, "paceline");
    request.encode(out);
    channel_->send(std::move(out).finish());
  }

  template <typename Request>
  static Result<typename Request::Response> read_response(Bytes frame) {
    Reader in(std::move(frame));
    read_response_header(in, Request::api, version);
    return decode<typename Request::Response>(in);
  }

  Result<std::optional<std::string>> next_token(Bytes frame) {
    if (sasl_) {
      const auto response = TRY(read_response<SaslAuthenticateRequest>(std::move(frame)));
      if (response.error != ErrorCode::none)
        return failure("{}", printable(response.message.value_or(name_of(response.error))));
      return sasl_->answer(as_text(response.token.view()));
    }
    const auto response = TRY(read_response<SaslHandshakeRequest>(std::move(frame)));
    if (response.error == ErrorCode::illegal_sasl_state)
      return failure("this listener does not use SASL");
    if (response.error != ErrorCode::none)
      return failure("it offers {}, and not {}", printable(join(response.mechanisms, ", ")),
                     login_->mechanism);
    return sasl_.emplace(*login_).first_token();
  }

  void on_frame(Bytes frame) override {
    const auto token = next_token(std::move(frame));
    if (!token) return on_close({token.error().message, std::errc::permission_denied});
    if (const std::optional<std::string>& more = *token)
      return send(SaslAuthenticateRequest{Bytes::copy_of(as_bytes(*more))});
    finish(std::move(*channel_).release());
  }

  // A listener that expects another protocol just closes the connection, or answers nonsense.
  std::string_view hint_for(const Error& reason) const {
    if (reason.code == std::errc::permission_denied || sasl_) return "";
    if (!tls_) return "; does it expect TLS?";
    return channel_ ? "" : "; does it use TLS?";
  }

  void on_close(const Error& reason) override {
    finish(std::unexpected(
        Error{fmt::format("cannot {} {}: {}{}", channel_ ? "log in to" : "secure the connection to",
                          endpoint_.to_string(), reason.message, hint_for(reason)),
              reason.code}));
  }

  void finish(Result<std::unique_ptr<Socket>> outcome) {
    std::exchange(done_, nullptr)(std::move(outcome));
  }

  Loop& loop_;
  Endpoint endpoint_;
  std::shared_ptr<const TlsContext> tls_;
  std::optional<Login> login_;
  Connected done_;
  std::optional<TlsHandshake> handshake_;
  std::optional<Channel> channel_;
  std::optional<SaslClient> sasl_;
  Lifetime lifetime_;
};

}  // namespace

Connector secure_connector(std::shared_ptr<const TlsContext> tls, std::optional<Login> login) {
  if (!tls && !login) return {};
  return [tls = std::move(tls), login = std::move(login)](Loop& loop, const Endpoint& endpoint,
                                                          Connected done) {
    return std::make_shared<SecureConnecting>(loop, endpoint, tls, login, std::move(done));
  };
}

}  // namespace paceline
