#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/endpoint.h"
#include "base/payload.h"
#include "base/result.h"

namespace paceline {

class Loop;

// Edge-triggered: after a call that moved fewer bytes than it was offered, the next event says when
// to try again. Events may be spurious.
struct Readiness {
  bool readable = false;
  bool writable = false;
  bool hung_up = false;  // Reading will end in an error, and no further event will say so.
};

class SocketWatcher {
 public:
  virtual ~SocketWatcher() = default;
  virtual void on_ready(Readiness readiness) = 0;  // May destroy the socket.
};

// A non-blocking byte stream, closed by its destructor. While unwatched it may move between loops.
class Socket {
 public:
  virtual ~Socket() = default;

  // The watcher soon gets an event with the socket's present state.
  virtual void watch(Loop& loop, SocketWatcher& watcher) = 0;
  virtual void unwatch() = 0;

  // Each returns how many bytes it moved, which may be none, or an error once the stream has ended.
  virtual Result<std::size_t> read(MutableByteView target) = 0;
  virtual Result<std::size_t> write(std::span<const ByteView> buffers, bool more_follows) = 0;
  virtual Result<std::size_t> send_file(const FileRange& range) = 0;

  virtual std::string peer_name() const = 0;
};

// Accepts connections until it is destroyed.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual std::uint16_t port() const = 0;
};

}  // namespace paceline
