#include "platform/tcp_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/sendfile.h>

#include "platform/linux_disk.h"
#include "platform/socket_address.h"

namespace paceline {
namespace {

Result<std::size_t> bytes_moved(ssize_t result, std::string_view action) {
  if (result >= 0) return static_cast<std::size_t>(result);
  if (errno == EAGAIN) return 0;
  return errno_failure(action, "the connection");
}

}  // namespace

TcpSocket::TcpSocket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
  const int on = 1;
  ::setsockopt(descriptor_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(descriptor_.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
}

void TcpSocket::watch(Loop& loop, SocketWatcher& watcher) {
  loop_ = &dynamic_cast<EpollLoop&>(loop);
  watcher_ = &watcher;
  loop_->watch(descriptor(), watcher);
}

void TcpSocket::unwatch() {
  if (loop_ != nullptr) std::exchange(loop_, nullptr)->forget(descriptor(), *watcher_);
}

Result<std::size_t> TcpSocket::read(MutableByteView target) {
  const ssize_t result = ::recv(descriptor(), target.data(), target.size(), 0);
  if (result == 0) return std::unexpected(Error{"closed by the peer", std::errc::connection_reset});
  return bytes_moved(result, "read from");
}

Result<std::size_t> TcpSocket::write(std::span<const ByteView> buffers, bool more_follows) {
  absl::InlinedVector<iovec, 16> vectors;
  for (const ByteView buffer : buffers) {
    vectors.push_back({const_cast<std::uint8_t*>(buffer.data()), buffer.size()});
  }
  const msghdr message{.msg_iov = vectors.data(), .msg_iovlen = vectors.size()};
  return bytes_moved(
      ::sendmsg(descriptor(), &message, MSG_NOSIGNAL | (more_follows ? MSG_MORE : 0)), "write to");
}

Result<std::size_t> TcpSocket::send_file(const FileRange& range) {
  const auto& file = dynamic_cast<const LinuxFile&>(*range.file);
  auto position = static_cast<off_t>(range.position);
  const ssize_t result = ::sendfile(descriptor(), file.descriptor(), &position, range.length);
  if (result == 0) return failure("the log was truncated while it was being sent");
  return bytes_moved(result, "write to");
}

std::string TcpSocket::peer_name() const {
  return SocketAddress::remote_end_of(descriptor()).endpoint().to_string();
}

}  // namespace paceline
