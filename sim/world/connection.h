#pragma once

#include <array>
#include <string>

#include "io/socket.h"
#include "sim/world/scheduler.h"

namespace paceline::sim {

class Host;
class Process;
struct Route;

enum class Side : std::uint8_t { client, server };

// What the two kernels know of one TCP connection. It outlives both sockets while data is on its
// way.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Process& client, std::uint16_t client_port, Process& server,
             std::uint16_t server_port);

  void watch(Side side, Loop& loop, SocketWatcher& watcher);
  void unwatch(Side side);
  Result<std::size_t> read(Side side, MutableByteView target);
  Result<std::size_t> write(Side side, std::span<const ByteView> buffers);
  void close(Side side);
  std::string peer_name(Side side) const;

  // No write takes more than this now.
  std::size_t room(Side side);

  bool joins(const Host& a, const Host& b) const;
  void reset();
  void close_ends_of(const Process& process);
  void forget_ends_on(const Host& host);

  // The network has changed, so what was held up may get through.
  void retransmit();

 private:
  // One end, with the stream that it writes. Positions count from the stream's first byte, and
  // acknowledged <= consumed <= arrived <= sent().
  struct End {
    const Host* host;
    std::uint16_t port;
    const Process* owner;  // Null once closed.
    bool broken = false;   // It has been told of a reset.
    bool forgotten = false;

    Loop* loop = nullptr;
    SocketWatcher* watcher = nullptr;
    std::uint64_t watch_count = 0;  // Tells an event for this watcher from one for an earlier one.
    bool event_posted = false;
    bool wants_room = false;

    std::string buffer;  // From `buffer_start` on.
    std::size_t buffer_start = 0;
    std::size_t acknowledged = 0;
    std::size_t consumed = 0;
    std::size_t arrived = 0;
    bool close_arrived = false;
    bool held_up = false;
    Instant last_arrival;

    std::size_t sent() const { return buffer_start + buffer.size(); }
  };

  End& peer_of(const End& end) { return ends_[&end == ends_.data() ? 1 : 0]; }
  End& end_at(Side side) { return ends_[static_cast<std::size_t>(side)]; }
  Route route_from(End& sender);
  bool delivers_from(End& sender);
  std::size_t room(End& sender);

  void transmit(End& sender, std::size_t up_to, Duration wait = {});
  void arrive(End& sender, std::size_t up_to);
  void offer_room(End& sender);
  void send_reset(End& to);
  void close(End& end);
  void notify(End& end);

  Scheduler& scheduler_;
  std::array<End, 2> ends_;
};

}  // namespace paceline::sim
