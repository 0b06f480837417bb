#include "transport/tls_socket.h"

#include "security/identity.h"
#include "transport/openssl.h"

namespace paceline {
namespace {

constexpr std::size_t tls_record_size = 16 * kib;
// A peer that stops reading ties up this much, so it is no larger than speed needs.
constexpr std::size_t encrypted_at_once = 4 * tls_record_size;
// A peer can ask for new keys again and again without reading the answers.
constexpr std::size_t most_ciphertext = 4 * encrypted_at_once;

// Small buffers are gathered, since each call of OpenSSL makes a record of its own.
ByteView next_piece(std::span<const ByteView> buffers, std::size_t to_skip, std::string& gathered) {
  for (ByteView buffer : buffers) {
    const std::size_t skipped = std::min(to_skip, buffer.size());
    to_skip -= skipped;
    buffer = buffer.subspan(skipped);
    if (gathered.empty() && buffer.size() >= encrypted_at_once)
      return buffer.first(encrypted_at_once);
    gathered += as_text(buffer.first(std::min(buffer.size(), encrypted_at_once - gathered.size())));
    if (gathered.size() == encrypted_at_once) break;
  }
  return as_bytes(gathered);
}

}  // namespace

// Lets OpenSSL read from the inner socket, and write to our buffer.
struct TlsSocket::Bridge {
  static TlsSocket& owner_of(BIO* bio) { return *static_cast<TlsSocket*>(BIO_get_data(bio)); }

  static int read(BIO* bio, char* target, std::size_t size, std::size_t* count) {
    TlsSocket& socket = owner_of(bio);
    BIO_clear_retry_flags(bio);
    const auto moved = socket.inner_->read({reinterpret_cast<std::uint8_t*>(target), size});
    if (!moved) socket.fault_ = moved.error();
    *count = moved.value_or(0);
    if (moved && *count == 0) BIO_set_retry_read(bio);
    return *count > 0 ? 1 : 0;
  }

  static int write(BIO* bio, const char* source, std::size_t size, std::size_t* count) {
    std::string& ciphertext = owner_of(bio).ciphertext_;
    if (ciphertext.size() > most_ciphertext) return 0;
    ciphertext.append(source, size);
    *count = size;
    return 1;
  }

  static BIO* open(TlsSocket& socket) {
    static const BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "socket");
      BIO_meth_set_read_ex(made, read);
      BIO_meth_set_write_ex(made, write);
      BIO_meth_set_ctrl(made,
                        [](BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) -> long {
                          return command == BIO_CTRL_FLUSH ? 1 : 0;
                        });
      return made;
    }();
    BIO* bio = BIO_new(method);
    INVARIANT(bio != nullptr, "OpenSSL is out of memory");
    BIO_set_data(bio, &socket);
    BIO_set_init(bio, 1);
    return bio;
  }
};

TlsSocket::TlsSocket(std::unique_ptr<Socket> inner, const TlsContext& context,
                     const std::optional<std::string>& host)
    : inner_(std::move(inner)), session_(SSL_new(context.current().get())) {
  INVARIANT(session_ != nullptr, "OpenSSL is out of memory");
  BIO* bio = Bridge::open(*this);
  SSL_set_bio(session_, bio, bio);
  if (!host) {
    const ClientAuth wish = context.settings().client_auth;
    const int strictness = wish == ClientAuth::required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0;
    SSL_set_verify(session_,
                   wish == ClientAuth::none ? SSL_VERIFY_NONE : SSL_VERIFY_PEER | strictness,
                   nullptr);
    SSL_set_accept_state(session_);
    return;
  }
  SSL_set_verify(session_, SSL_VERIFY_PEER, nullptr);
  SSL_set_connect_state(session_);
  if (!is_ip_address(*host)) SSL_set_tlsext_host_name(session_, host->c_str());
  // An empty name would turn the check off.
  if (context.settings().checks_host &&
      (host->empty() || SSL_set1_host(session_, host->c_str()) != 1))
    fault_ = {"its host name cannot be checked", std::errc::permission_denied};
}

TlsSocket::~TlsSocket() {
  if (!fault_ && ciphertext_.empty() && SSL_is_init_finished(session_) == 1) {
    SSL_shutdown(session_);
    std::ignore = flush();
    ERR_clear_error();
  }
  SSL_free(session_);
}

void TlsSocket::watch(Loop& loop, SocketWatcher& watcher) {
  watcher_ = &watcher;
  inner_->watch(loop, *this);
}

void TlsSocket::on_ready(Readiness readiness) {
  if (readiness.writable && !flush()) readiness.hung_up = true;
  // What OpenSSL has read ahead makes no event of its own.
  readiness.readable |= SSL_has_pending(session_) == 1 || fault_;
  watcher_->on_ready(readiness);
}

std::optional<Error> TlsSocket::fault_of(int outcome) {
  const int kind = SSL_get_error(session_, outcome);
  if (kind == SSL_ERROR_WANT_READ) return std::nullopt;
  if (kind == SSL_ERROR_ZERO_RETURN) fault_ = {"closed by the peer", std::errc::connection_reset};
  std::string reason = take_openssl_error();
  if (const auto verdict = SSL_get_verify_result(session_); verdict != X509_V_OK)
    reason = fmt::format("its certificate is refused: {}", X509_verify_cert_error_string(verdict));
  if (!fault_) fault_ = {"TLS: " + reason, std::errc::permission_denied};
  return fault_;
}

Result<bool> TlsSocket::flush() {
  if (ciphertext_.empty()) return true;
  const std::array rest{as_bytes(ciphertext_).subspan(flushed_)};
  flushed_ += TRY(inner_->write(rest, false));
  if (flushed_ < ciphertext_.size()) return false;
  std::string{}.swap(ciphertext_);  // An idle connection holds no buffer.
  flushed_ = 0;
  return true;
}

Result<bool> TlsSocket::shake_hands() {
  if (fault_) return std::unexpected(*fault_);
  ERR_clear_error();
  const int outcome = SSL_do_handshake(session_);
  const auto fault = outcome == 1 ? std::nullopt : fault_of(outcome);
  const Result<bool> flushed = flush();  // After a fault too, since the alert tells the peer why.
  if (fault) return std::unexpected(*fault);
  return TRY(flushed) && outcome == 1;
}

std::optional<std::string> TlsSocket::peer_subject() const {
  const X509* certificate = SSL_get0_peer_certificate(session_);
  return certificate != nullptr ? std::optional{subject_of(*certificate)} : std::nullopt;
}

Result<std::size_t> TlsSocket::read(MutableByteView target) {
  ERR_clear_error();
  std::size_t total = 0;
  while (total < target.size() && !fault_) {
    std::size_t count = 0;
    if (SSL_read_ex(session_, target.data() + total, target.size() - total, &count) != 1) {
      fault_of(0);
      break;
    }
    total += count;
  }
  if (encrypted_ == 0) std::ignore = flush();  // Reading may have made something to say.
  if (total == 0 && fault_) return std::unexpected(*fault_);
  return total;
}

Result<> TlsSocket::encrypt(ByteView plain) {
  if (fault_) return std::unexpected(*fault_);
  ERR_clear_error();
  ciphertext_.reserve(plain.size() + (plain.size() / 128) + 128);
  std::size_t count = 0;
  if (!plain.empty() && SSL_write_ex(session_, plain.data(), plain.size(), &count) != 1)
    return std::unexpected(fault_of(0).value_or(Error{"TLS: the handshake is not complete"}));
  encrypted_ += count;
  return {};
}

Result<std::size_t> TlsSocket::write(std::span<const ByteView> buffers, bool /*more_follows*/) {
  std::size_t written = 0;
  while (TRY(flush())) {
    written += std::exchange(encrypted_, 0);
    std::string gathered;
    const ByteView piece = next_piece(buffers, written, gathered);
    if (piece.empty()) break;
    TRY(encrypt(piece));
  }
  return written;
}

Result<std::size_t> TlsSocket::send_file(const FileRange& range) {
  if (encrypted_ == 0 && TRY(flush())) {
    const Bytes piece = Bytes::uninitialised(std::min(range.length, encrypted_at_once));
    TRY(range.file->read(range.position, piece.writable()));
    TRY(encrypt(piece.view()));
  }
  return TRY(flush()) ? std::exchange(encrypted_, 0) : 0;
}

TlsHandshake::TlsHandshake(Loop& loop, std::unique_ptr<TlsSocket> socket,
                           Callback<Result<std::unique_ptr<TlsSocket>>> done)
    : socket_(std::move(socket)), done_(std::move(done)) {
  socket_->watch(loop, *this);
}

void TlsHandshake::on_ready(Readiness /*readiness*/) {
  const Result<bool> is_complete = socket_->shake_hands();
  if (is_complete && !*is_complete) return;
  socket_->unwatch();
  auto done = std::move(done_);
  is_complete ? done(std::move(socket_)) : done(std::unexpected(is_complete.error()));
}

}  // namespace paceline
