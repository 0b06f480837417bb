#include "sim/world/connection.h"

#include "base/crc32c.h"
#include "sim/world/network.h"
#include "sim/world/process.h"

namespace paceline::sim {
namespace {

// Sent as the position that lies past all the data.
constexpr std::size_t end_of_stream = SIZE_MAX;

constexpr Duration longest_retransmission_wait = 400ms;

}  // namespace

Connection::Connection(Process& client, std::uint16_t client_port, Process& server,
                       std::uint16_t server_port)
    : scheduler_(client.host().scheduler()),
      ends_{End{&client.host(), client_port, &client}, End{&server.host(), server_port, &server}} {}

void Connection::watch(Side side, Loop& loop, SocketWatcher& watcher) {
  End& end = end_at(side);
  INVARIANT(end.watcher == nullptr, "a socket is watched twice");
  end.loop = &loop;
  end.watcher = &watcher;
  ++end.watch_count;
  end.event_posted = false;
  notify(end);
}

void Connection::unwatch(Side side) { end_at(side).watcher = nullptr; }

void Connection::notify(End& end) {
  if (end.watcher == nullptr || std::exchange(end.event_posted, true)) return;
  end.loop->post([this, self = shared_from_this(), &end, watch = end.watch_count] {
    if (end.watcher == nullptr || watch != end.watch_count) return;
    end.event_posted = false;
    const End& peer = peer_of(end);
    const bool hung_up = end.broken || peer.close_arrived;
    end.watcher->on_ready({.readable = hung_up || peer.consumed < peer.arrived,
                           .writable = end.broken || room(end) > 0,
                           .hung_up = hung_up});
  });
}

Result<std::size_t> Connection::read(Side side, MutableByteView target) {
  End& end = end_at(side);
  End& sender = peer_of(end);
  if (end.broken)
    return system_failure(std::errc::connection_reset, "cannot read from the connection");
  if (sender.consumed == sender.arrived && sender.close_arrived) {
    return std::unexpected(Error{"closed by the peer", std::errc::connection_reset});
  }
  const std::size_t count = std::min(target.size(), sender.arrived - sender.consumed);
  if (count == 0) return 0;
  std::memcpy(target.data(), &sender.buffer[sender.consumed - sender.buffer_start], count);
  sender.consumed += count;
  if (const std::size_t used = sender.consumed - sender.buffer_start;
      2 * used >= sender.buffer.size()) {
    sender.buffer.erase(0, used);
    sender.buffer_start = sender.consumed;
  }
  offer_room(sender);
  return count;
}

Result<std::size_t> Connection::write(Side side, std::span<const ByteView> buffers) {
  End& end = end_at(side);
  if (end.broken || end.owner == nullptr) {
    return system_failure(std::errc::broken_pipe, "cannot write to the connection");
  }
  if (end.owner->is_paused()) return 0;
  const std::size_t most = room(end);
  std::size_t count = 0;
  for (const ByteView buffer : buffers) {
    const ByteView taken = buffer.first(std::min(buffer.size(), most - count));
    end.buffer.append(as_text(taken));
    count += taken.size();
    if (taken.size() < buffer.size()) end.wants_room = true;
  }
  if (count == most) end.wants_room = true;
  if (count == 0) return 0;
  scheduler_.add_to_trace(crc32c(as_bytes(end.buffer).last(count)));
  Random& random = scheduler_.random();
  if (random.one_in(16)) transmit(end, end.sent() - random.below(count));
  transmit(end, end.sent());
  return count;
}

std::size_t Connection::room(Side side) { return room(end_at(side)); }

std::size_t Connection::room(End& sender) {
  // Acknowledgements travel the other way, so a one-way partition stalls both directions in the
  // end.
  if (delivers_from(peer_of(sender))) sender.acknowledged = sender.consumed;
  const std::size_t capacity = scheduler_.timing().socket_buffer;
  return capacity - std::min(capacity, sender.sent() - sender.acknowledged);
}

void Connection::offer_room(End& sender) {
  if (!sender.wants_room || room(sender) == 0) return;
  sender.wants_room = false;
  scheduler_.after(scheduler_.draw_delay(scheduler_.timing().latency),
                   [this, self = shared_from_this(), &sender] { notify(sender); });
}

Route Connection::route_from(End& sender) {
  return {sender.host, peer_of(sender).host, end_at(Side::server).port};
}

bool Connection::delivers_from(End& sender) {
  return sender.host->network().delivers(route_from(sender));
}

void Connection::transmit(End& sender, std::size_t up_to, Duration wait) {
  const Duration delay = wait + sender.host->network().draw_latency(route_from(sender));
  sender.last_arrival = std::max(sender.last_arrival, scheduler_.now() + delay);
  scheduler_.at(sender.last_arrival,
                [self = shared_from_this(), &sender, up_to] { self->arrive(sender, up_to); });
}

void Connection::arrive(End& sender, std::size_t up_to) {
  End& receiver = peer_of(sender);
  if (sender.forgotten) return;
  const bool gets_a_reset = receiver.owner == nullptr;
  if (!delivers_from(sender) || (gets_a_reset && !delivers_from(receiver))) {
    sender.held_up = true;
    return;
  }
  if (gets_a_reset) return send_reset(sender);
  sender.arrived = std::max(sender.arrived, std::min(up_to, sender.sent()));
  sender.close_arrived |= up_to == end_of_stream;
  notify(receiver);
}

void Connection::retransmit() {
  for (End& end : ends_) {
    offer_room(end);
    if (!end.held_up || !delivers_from(end)) continue;
    end.held_up = false;
    transmit(end, end.owner != nullptr ? end.sent() : end_of_stream,
             scheduler_.random().duration({}, longest_retransmission_wait));
  }
}

void Connection::send_reset(End& to) {
  scheduler_.after(scheduler_.draw_delay(scheduler_.timing().latency),
                   [this, self = shared_from_this(), &to] {
                     to.broken = true;
                     notify(to);
                   });
}

void Connection::reset() {
  for (End& end : ends_) send_reset(end);
}

void Connection::close(Side side) { close(end_at(side)); }

void Connection::close(End& end) {
  end.watcher = nullptr;
  if (std::exchange(end.owner, nullptr) == nullptr) return;
  // Linux answers a close with unread data by a reset, which can overtake what was written.
  const End& peer = peer_of(end);
  if (peer.consumed < peer.arrived && delivers_from(end)) send_reset(peer_of(end));
  transmit(end, end_of_stream);
}

void Connection::close_ends_of(const Process& process) {
  for (End& end : ends_) {
    if (end.owner == &process) close(end);
  }
}

void Connection::forget_ends_on(const Host& host) {
  for (End& end : ends_) {
    if (end.host != &host) continue;
    end.forgotten = true;
    end.owner = nullptr;
    end.watcher = nullptr;
  }
}

bool Connection::joins(const Host& a, const Host& b) const {
  return (ends_[0].host == &a && ends_[1].host == &b) ||
         (ends_[0].host == &b && ends_[1].host == &a);
}

std::string Connection::peer_name(Side side) const {
  const End& peer = ends_[side == Side::client ? 1 : 0];
  return Endpoint{peer.host->name(), peer.port}.to_string();
}

}  // namespace paceline::sim
