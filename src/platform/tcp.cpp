#include "platform/tcp.h"

#include <netinet/in.h>

#include "platform/socket_address.h"
#include "platform/tcp_socket.h"

namespace paceline {
namespace {

Descriptor new_socket(const SocketAddress& address) {
  return Descriptor(::socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

// Tries each address of a host in turn. It owns itself until it has called `done`.
class Connecting final : private SocketWatcher {
 public:
  static void start(EpollLoop& loop, const Endpoint& endpoint,
                    Result<std::vector<SocketAddress>> addresses,
                    Callback<Result<std::unique_ptr<Socket>>> done) {
    if (!addresses) return done(std::unexpected(addresses.error()));
    auto attempt =
        std::make_unique<Connecting>(loop, endpoint, std::move(*addresses), std::move(done));
    Connecting& started = *attempt;
    started.self_ = std::move(attempt);
    started.try_next();
  }

  Connecting(EpollLoop& loop, Endpoint endpoint, std::vector<SocketAddress> addresses,
             Callback<Result<std::unique_ptr<Socket>>> done)
      : loop_(loop),
        endpoint_(std::move(endpoint)),
        addresses_(std::move(addresses)),
        done_(std::move(done)),
        timeout_(loop, [this] { fail(ETIMEDOUT); }) {}

 private:
  void try_next() {
    const SocketAddress& address = addresses_[tried_++];
    Descriptor descriptor = new_socket(address);
    if (!descriptor.valid() ||
        (::connect(descriptor.get(), address.get(), address.length) != 0 && errno != EINPROGRESS)) {
      return fail(errno);
    }
    socket_ = std::make_unique<TcpSocket>(std::move(descriptor));
    socket_->watch(loop_, *this);
    timeout_.arm(5s);
  }

  void on_ready(Readiness /*readiness*/) override {
    int error = 0;
    socklen_t length = sizeof error;
    ::getsockopt(socket_->descriptor(), SOL_SOCKET, SO_ERROR, &error, &length);
    if (error != 0) return fail(error);
    // Dialling a free local port can pick that very port as the source, and connect to itself.
    if (SocketAddress::local_end_of(socket_->descriptor()).endpoint() ==
        SocketAddress::remote_end_of(socket_->descriptor()).endpoint()) {
      return fail(ECONNREFUSED);
    }
    socket_->unwatch();
    finish(std::move(socket_));
  }

  // The first address is the one that a listener on this host would have, so its error counts.
  void fail(int error) {
    socket_.reset();
    if (tried_ == 1) first_error_ = static_cast<std::errc>(error);
    if (tried_ < addresses_.size()) return try_next();
    finish(system_failure(first_error_, "cannot connect to " + endpoint_.to_string()));
  }

  void finish(Result<std::unique_ptr<Socket>> result) {
    const auto self = std::move(self_);
    done_(std::move(result));
  }

  EpollLoop& loop_;
  Endpoint endpoint_;
  std::vector<SocketAddress> addresses_;
  Callback<Result<std::unique_ptr<Socket>>> done_;
  Timer timeout_;
  std::size_t tried_ = 0;
  std::errc first_error_{};
  std::unique_ptr<TcpSocket> socket_;
  std::unique_ptr<Connecting> self_;
};

class TcpListener final : public Listener, private SocketWatcher {
 public:
  TcpListener(EpollLoop& loop, Descriptor descriptor, Callback<std::unique_ptr<Socket>> on_accept)
      : loop_(loop),
        descriptor_(std::move(descriptor)),
        on_accept_(std::move(on_accept)),
        retry_(loop, [this] { on_ready({}); }) {
    loop_.watch(descriptor_.get(), *this);
  }
  ~TcpListener() override { loop_.forget(descriptor_.get(), *this); }

  std::uint16_t port() const override {
    return SocketAddress::local_end_of(descriptor_.get()).endpoint().port;
  }

 private:
  void on_ready(Readiness /*readiness*/) override {
    constexpr int accepts_per_turn = 256;
    for (int i = 0; i < accepts_per_turn; ++i) {
      Descriptor accepted(
          ::accept4(descriptor_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (accepted.valid()) {
        on_accept_(std::make_unique<TcpSocket>(std::move(accepted)));
      } else if (errno == EAGAIN) {
        return;
      } else if (errno != ECONNABORTED) {
        return retry_.arm(50ms);  // Out of descriptors or memory, and no new edge will come.
      }
    }
    retry_.arm({});
  }

  EpollLoop& loop_;
  Descriptor descriptor_;
  Callback<std::unique_ptr<Socket>> on_accept_;
  Timer retry_;
};

}  // namespace

void tcp_connect(EpollLoop& loop, const Endpoint& endpoint,
                 Callback<Result<std::unique_ptr<Socket>>> done) {
  auto start = [&loop, endpoint, done = std::move(done)](auto addresses) mutable {
    Connecting::start(loop, endpoint, std::move(addresses), std::move(done));
  };
  if (auto addresses = resolve(endpoint, Lookup::numeric_only)) {
    loop.post([start = std::move(start), addresses]() mutable { start(std::move(addresses)); });
  } else {
    loop.look_up([endpoint] { return resolve(endpoint, Lookup::may_block); }, std::move(start));
  }
}

Result<std::unique_ptr<Listener>> tcp_listen(EpollLoop& loop, const Endpoint& endpoint,
                                             Callback<std::unique_ptr<Socket>> on_accept) {
  const std::string name = endpoint.to_string();
  for (const SocketAddress& address : TRY(resolve(endpoint, Lookup::may_block))) {
    Descriptor descriptor = new_socket(address);
    if (!descriptor.valid() && errno == EAFNOSUPPORT) continue;
    const int on = 1;
    const int off = 0;
    if (descriptor.valid()) {
      ::setsockopt(descriptor.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      ::setsockopt(descriptor.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    }
    if (!descriptor.valid() || ::bind(descriptor.get(), address.get(), address.length) != 0 ||
        ::listen(descriptor.get(), SOMAXCONN) != 0) {
      return errno_failure("listen on", name);
    }
    return std::make_unique<TcpListener>(loop, std::move(descriptor), std::move(on_accept));
  }
  return system_failure(std::errc::address_family_not_supported, "cannot listen on " + name);
}

}  // namespace paceline
