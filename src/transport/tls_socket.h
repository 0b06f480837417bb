#pragma once

#include <optional>

#include "io/loop.h"
#include "transport/tls_context.h"

struct ssl_st;

namespace paceline {

// TLS over another socket. Bytes count as written only once their ciphertext has left, so after a
// short write the caller must offer the same bytes again.
class TlsSocket final : public Socket, private SocketWatcher {
 public:
  // It is a client if it is given the host that it means to reach.
  TlsSocket(std::unique_ptr<Socket> inner, const TlsContext& context,
            const std::optional<std::string>& host);
  ~TlsSocket() override;

  // To be called at each event until it says that the handshake is complete.
  Result<bool> shake_hands();
  std::optional<std::string> peer_subject() const;

  void watch(Loop& loop, SocketWatcher& watcher) override;
  void unwatch() override { inner_->unwatch(); }
  Result<std::size_t> read(MutableByteView target) override;
  Result<std::size_t> write(std::span<const ByteView> buffers, bool more_follows) override;
  Result<std::size_t> send_file(const FileRange& range) override;
  std::string peer_name() const override { return inner_->peer_name(); }

 private:
  struct Bridge;

  void on_ready(Readiness readiness) override;
  Result<> encrypt(ByteView plain);
  Result<bool> flush();
  // Empty if OpenSSL only waits for the network.
  std::optional<Error> fault_of(int outcome);

  std::unique_ptr<Socket> inner_;
  SocketWatcher* watcher_ = nullptr;
  ssl_st* session_;
  std::string ciphertext_;
  std::size_t flushed_ = 0;     // Of the ciphertext.
  std::size_t encrypted_ = 0;   // Of the caller's bytes, which it has not been told of yet.
  std::optional<Error> fault_;  // The first, which ends the stream.
};

// Drives a handshake to its end, and then lets go of the socket. `done` may destroy it.
class TlsHandshake final : private SocketWatcher {
 public:
  TlsHandshake(Loop& loop, std::unique_ptr<TlsSocket> socket,
               Callback<Result<std::unique_ptr<TlsSocket>>> done);

 private:
  void on_ready(Readiness readiness) override;

  std::unique_ptr<TlsSocket> socket_;
  Callback<Result<std::unique_ptr<TlsSocket>>> done_;
};

}  // namespace paceline
