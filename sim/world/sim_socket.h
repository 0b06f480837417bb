#pragma once

#include "sim/world/connection.h"

namespace paceline::sim {

class SimSocket final : public Socket {
 public:
  SimSocket(std::shared_ptr<Connection> connection, Side side)
      : connection_(std::move(connection)), side_(side) {}
  ~SimSocket() override { connection_->close(side_); }

  void watch(Loop& loop, SocketWatcher& watcher) override {
    connection_->watch(side_, loop, watcher);
  }
  void unwatch() override { connection_->unwatch(side_); }

  Result<std::size_t> read(MutableByteView target) override {
    return connection_->read(side_, target);
  }
  Result<std::size_t> write(std::span<const ByteView> buffers, bool /*more_follows*/) override {
    return connection_->write(side_, buffers);
  }
  Result<std::size_t> send_file(const FileRange& range) override;

  std::string peer_name() const override { return connection_->peer_name(side_); }

 private:
  std::shared_ptr<Connection> connection_;
  Side side_;
};

}  // namespace paceline::sim
