#pragma once

#include "platform/epoll_loop.h"

namespace paceline {

class TcpSocket final : public Socket {
 public:
  explicit TcpSocket(Descriptor descriptor);
  ~TcpSocket() override { unwatch(); }

  int descriptor() const { return descriptor_.get(); }

  void watch(Loop& loop, SocketWatcher& watcher) override;
  void unwatch() override;
  Result<std::size_t> read(MutableByteView target) override;
  Result<std::size_t> write(std::span<const ByteView> buffers, bool more_follows) override;
  Result<std::size_t> send_file(const FileRange& range) override;
  std::string peer_name() const override;

 private:
  Descriptor descriptor_;
  EpollLoop* loop_ = nullptr;
  SocketWatcher* watcher_ = nullptr;
};

}  // namespace paceline
