#include "transport/admissions.h"

#include "base/ranges.h"
#include "base/text.h"
#include "io/channel.h"
#include "protocol/headers.h"
#include "protocol/sasl_authenticate.h"
#include "protocol/sasl_handshake.h"
#include "security/sasl.h"
#include "transport/tls_socket.h"

namespace paceline {
namespace {

constexpr std::size_t most_applicants = 512;
constexpr std::size_t largest_login_frame = 16 * kib;
constexpr int most_login_frames = 8;
constexpr Duration admission_limit = 10s;

}  // namespace

class Admissions::Applicant final : private ChannelHandler {
 public:
  Applicant(Admissions& owner, std::uint64_t id, const ListenerSettings& listener,
            std::unique_ptr<Socket> socket, Admitted done)
      : owner_(owner),
        loop_(owner.setup_.loop),
        id_(id),
        listener_(listener),
        keys_(owner.setup_.security.keys_of(listener)),
        who_{.host = host_of(socket->peer_name())},
        done_(std::move(done)),
        deadline_(loop_, [this] { leave(); }),
        send_refusal_(loop_, [this] { channel_->send(std::move(refusal_)); }) {
    deadline_.arm(admission_limit);
    if (!keys_.tls) {
      begin_login(std::move(socket));
      return;
    }
    handshake_.emplace(loop_,
                       std::make_unique<TlsSocket>(std::move(socket), *keys_.tls, std::nullopt),
                       [this](Result<std::unique_ptr<TlsSocket>> secured) {
                         secured ? on_secured(std::move(*secured)) : on_close(secured.error());
                       });
  }

 private:
  enum class Stage : std::uint8_t { negotiating, bare_tokens, wrapped_tokens, accepted, refused };

  void on_secured(std::unique_ptr<TlsSocket> socket) {
    if (!listener_.security.mechanisms.empty()) return begin_login(std::move(socket));
    if (const auto subject = socket->peer_subject()) {
      const auto user = keys_.rules.user_of(*subject);
      if (!user) return turn_away(user.error());
      who_.principal = principal_of(*user);
    }
    let_in(std::move(socket));
  }

  void begin_login(std::unique_ptr<Socket> socket) {
    ChannelHandler& self = *this;
    channel_.emplace(loop_, std::move(socket), self, largest_login_frame);
  }

  void on_frame(Bytes frame) override {
    if (++frames_ > most_login_frames)
      return turn_away({"it sent too many requests before logging in"});
    const Result<> taken =
        stage_ == Stage::bare_tokens ? take_bare_token(frame) : take_request(frame);
    if (!taken) turn_away(taken.error());
  }

  Result<> take_request(const Bytes& frame) {
    Reader in(frame);
    header_ = read_request_header(in);
    TRY(in.status());
    if (stage_ == Stage::negotiating && header_.api_key == ApiVersionsRequest::api.key)
      return take_versions(in);
    if (stage_ == Stage::negotiating && header_.api_key == SaslHandshakeRequest::api.key)
      return take_handshake(TRY(body<SaslHandshakeRequest>(in)));
    if (stage_ == Stage::wrapped_tokens && header_.api_key == SaslAuthenticateRequest::api.key)
      return take_token(TRY(body<SaslAuthenticateRequest>(in)));
    return failure("it sent a request with key {} before logging in by SASL", header_.api_key);
  }

  template <typename Request>
  Result<Request> body(Reader& in) const {
    if (header_.version < Request::api.min_version || header_.version > Request::api.max_version)
      return failure("{} version {} is not supported", Request::api.name, header_.version);
    enter_request_body(in, Request::api, header_.version);
    return decode<Request>(in);
  }

  template <typename Request>
  Payload framed(const typename Request::Response& response) const {
    Writer out = begin_response(Request::api, header_.version, header_.correlation_id);
    response.encode(out);
    return std::move(out).finish();
  }

  Result<> take_versions(Reader& in) {
    if (!owner_.setup_.versions) return failure("this listener is for other nodes only");
    ApiVersionsRequest request;
    const std::int16_t asked = header_.version;
    if (asked > ApiVersionsRequest::api.max_version) {
      header_.version = 0;
    } else {
      request = TRY(body<ApiVersionsRequest>(in));
    }
    channel_->send(framed<ApiVersionsRequest>(owner_.setup_.versions(request, asked)));
    return {};
  }

  Result<> take_handshake(const SaslHandshakeRequest& request) {
    const auto& offered = listener_.security.mechanisms;
    if (!contains(offered, request.mechanism)) {
      refuse_with(framed<SaslHandshakeRequest>({ErrorCode::unsupported_sasl_mechanism, offered}),
                  fmt::format("the mechanism {} is not enabled", quoted(request.mechanism)));
      return {};
    }
    sasl_.emplace(request.mechanism, keys_.users);
    stage_ = header_.version == 0 ? Stage::bare_tokens : Stage::wrapped_tokens;
    channel_->send(framed<SaslHandshakeRequest>({ErrorCode::none, offered}));
    return {};
  }

  Result<std::string> answer(const Bytes& token) {
    const Access* access = owner_.setup_.access();
    auto reply = sasl_->answer(access != nullptr ? *access : Access{}, as_text(token.view()));
    is_too_early_ |= access == nullptr;
    if (sasl_->is_complete()) {
      who_.principal = principal_of(sasl_->user());
      stage_ = Stage::accepted;
      channel_->pause_reading();
    }
    return reply;
  }

  Result<> take_token(const SaslAuthenticateRequest& request) {
    const auto reply = answer(request.token);
    // A client takes a refusal as final, but tries again after losing its connection.
    if (!reply && is_too_early_) return failure("this node does not know the cluster's users yet");
    if (reply) {
      channel_->send(framed<SaslAuthenticateRequest>({.token = Bytes::copy_of(as_bytes(*reply))}));
    } else {
      refuse_with(
          framed<SaslAuthenticateRequest>({ErrorCode::sasl_authentication_failed,
                                           "Authentication failed: " + reply.error().message}),
          reply.error().message);
    }
    return {};
  }

  Result<> take_bare_token(const Bytes& token) {
    const auto reply = answer(token);
    if (!reply) {
      refuse_with({}, reply.error().message);
      return {};
    }
    Writer out;
    out.begin_frame();
    out.copy(as_bytes(*reply));
    channel_->send(std::move(out).finish());
    return {};
  }

  void refuse_with(Payload last_words, std::string_view reason) {
    note_failure(reason);
    stage_ = Stage::refused;
    channel_->pause_reading();
    refusal_ = std::move(last_words);
    send_refusal_.arm(owner_.setup_.security.failed_login_delay());
  }

  void on_drained() override {
    if (stage_ == Stage::refused && !send_refusal_.armed()) return leave();
    if (stage_ != Stage::accepted) return;
    if (channel_->has_unread())
      return turn_away({"it sent a request before its login was answered"});
    let_in(std::move(*channel_).release());
  }

  // Health checks and port scans connect and go, which is not worth a word.
  void on_close(const Error& reason) override {
    reason.code == std::errc::permission_denied || reason.code == std::errc::message_size
        ? turn_away(reason)
        : leave();
  }

  void note_failure(std::string_view reason) {
    const std::string claim =
        sasl_ && !sasl_->user().empty() ? " as " + quoted(principal_of(sasl_->user())) : "";
    owner_.log_.warn(loop_.now(), "failed login{} from {} on listener {}: {}", claim, who_.host,
                     listener_.name, reason);
  }

  void turn_away(const Error& reason) {
    note_failure(reason.message);
    leave();
  }

  void let_in(std::unique_ptr<Socket> socket) {
    Admitted done = std::move(done_);
    Identity who = std::move(who_);
    leave();
    done(std::move(socket), std::move(who));
  }

  void leave() { owner_.applicants_.erase(std::uint64_t{id_}); }

  Admissions& owner_;
  Loop& loop_;
  std::uint64_t id_;
  const ListenerSettings& listener_;
  const ListenerKeys& keys_;
  Identity who_;
  Admitted done_;
  std::optional<TlsHandshake> handshake_;
  std::optional<Channel> channel_;
  std::optional<SaslServer> sasl_;
  Stage stage_ = Stage::negotiating;
  RequestHeader header_;
  int frames_ = 0;
  bool is_too_early_ = false;
  Payload refusal_;
  Timer deadline_;
  Timer send_refusal_;
};

Admissions::Admissions(Setup setup) : setup_(std::move(setup)), log_(setup_.logger) {}
Admissions::~Admissions() = default;

void Admissions::admit(const ListenerSettings& listener, std::unique_ptr<Socket> socket,
                       Admitted done) {
  if (!listener.security.tls && listener.security.mechanisms.empty()) {
    Identity who{.host = host_of(socket->peer_name())};
    return done(std::move(socket), std::move(who));
  }
  if (applicants_.size() >= most_applicants) drop_oldest();
  const std::uint64_t id = next_id_++;
  applicants_[id] =
      std::make_unique<Applicant>(*this, id, listener, std::move(socket), std::move(done));
}

void Admissions::drop_oldest() { applicants_.erase(applicants_.begin()); }

}  // namespace paceline
