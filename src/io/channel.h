#pragma once

#include <deque>

#include "io/loop.h"

namespace paceline {

// Any of these may destroy the channel.
class ChannelHandler {
 public:
  virtual ~ChannelHandler() = default;
  virtual void on_frame(Bytes frame) = 0;  // Without the size prefix.
  virtual void on_close(const Error& reason) = 0;
  virtual void on_drained() {}  // Everything sent so far has been handed to the socket.
  // It has done what it can for now, and `held_bytes` may have changed.
  virtual void on_waiting() {}
};

// Frames with a four-byte size prefix over a socket. All that is sent in one turn is written
// together. An idle channel holds no buffer.
class Channel final : private SocketWatcher {
 public:
  Channel(Loop& loop, std::unique_ptr<Socket> socket, ChannelHandler& handler,
          std::size_t max_frame_size);

  void set_max_frame_size(std::size_t size) { max_frame_size_ = size; }

  // `frame` has its size prefix already. A sender bounds the queue by watching `queued_bytes`.
  void send(Payload frame);
  std::size_t queued_bytes() const { return queued_bytes_; }
  // The memory that its buffers take. Ranges of files take none.
  std::size_t held_bytes() const;
  bool has_unread() const { return received_ > 0; }

  // While paused, no frame is delivered and the peer feels the push-back.
  void pause_reading() { paused_ = true; }
  void resume_reading();

  Instant last_received() const { return last_received_; }
  std::string peer_name() const { return socket_->peer_name(); }

  // Frees its buffers and tells its handler nothing more. It may be called from the handler.
  void abandon();

  // Gives up the socket, so that another loop can take it. Anything buffered is lost.
  std::unique_ptr<Socket> release() &&;

 private:
  void on_ready(Readiness readiness) override;

  void receive();
  Result<std::optional<Bytes>> take_frame();
  void make_room();
  void move_inbox(std::size_t capacity);

  void flush();
  Result<bool> write_front();
  void consume(std::size_t written);

  void close(const Error& reason);

  Loop& loop_;
  std::unique_ptr<Socket> socket_;
  ChannelHandler* handler_;
  std::size_t max_frame_size_;
  bool closed_ = false;

  Bytes inbox_;                       // Starts at the next frame's size prefix.
  std::size_t received_ = 0;          // How much of the inbox is filled.
  std::size_t inbox_allocation_ = 0;  // The inbox keeps all of this alive, however little is left.
  std::size_t trusted_claim_;
  std::size_t read_size_;
  Instant last_received_;
  bool readable_ = false;
  bool hung_up_ = false;
  bool paused_ = false;

  std::deque<Payload::Part> outbox_;
  std::size_t queued_bytes_ = 0;
  std::size_t queued_file_bytes_ = 0;
  bool writable_ = true;

  EndOfTurn receive_soon_;
  EndOfTurn flush_soon_;
  Lifetime lifetime_;
};

}  // namespace paceline
