#include "api/connection.h"

#include "api/dispatch.h"
#include "protocol/produce.h"

namespace paceline {
namespace {

constexpr std::size_t most_requests_in_flight = 256;
constexpr std::size_t most_bytes_in_flight = 32 * mib;

// A client that does not read its replies is not read from either.
constexpr std::size_t most_unsent_bytes = 64 * kib;

// Twice the partitions that a large cluster would put in one request.
constexpr std::size_t most_elements_per_request = 200'000;

// About what a partition takes while it is served: decoded, as a query, and in the reply.
constexpr std::size_t bytes_per_element = 384;

std::size_t memory_of(const Payload& payload) {
  std::size_t bytes = 0;
  for (const Payload::Part& part : payload.parts())
    bytes += sizeof part + (std::holds_alternative<Bytes>(part) ? size_of(part) : 0);
  return bytes;
}

bool is_produce(const Bytes& frame) {
  return frame.size() >= 2 &&
         load_big_endian<std::int16_t>(frame.data()) == ProduceRequest::api.key;
}

}  // namespace

Connection::Connection(ApiContext& context, ConnectionOwner& owner, std::uint64_t id,
                       const ListenerSettings& listener, std::unique_ptr<Socket> socket,
                       Identity identity, std::shared_ptr<void> seat)
    : context_(context),
      owner_(owner),
      id_(id),
      listener_(listener),
      identity_(std::move(identity)),
      seat_(std::move(seat)),
      opened_(context.loop().now()),
      last_reply_(opened_),
      channel_(context.loop(), std::move(socket), *this,
               context.settings.layers().size("socket.request.max.bytes")),
      advance_soon_(context.loop(), [this] { advance(); }),
      idle_check_(context.loop(), [this] { check_idleness(); }),
      unmute_(context.loop(), [this] { advance_soon_.request(); }),
      buffers_(context.buffers, [this] { evict(); }) {
  idle_check_.arm(1s);
}

void Connection::on_frame(Bytes frame) {
  const bool is_first = first_sequence_ == 0 && slots_.empty();
  if (is_first && holds<Hello>(frame) && frame.size() <= max_handshake_size &&
      listener_.name == context_.settings.peer_listener) {
    return hand_over_to_peer(frame);
  }
  buffers_.note_progress();
  if (peers_only_) return owner_.on_end(id_);
  if (!may_start(frame)) {
    next_request_ = std::move(frame);
    return channel_.pause_reading();
  }
  if (const Result<> started = start(frame); !started) drop(started.error());
}

void Connection::hand_over_to_peer(const Bytes& frame) {
  if (!context_.security.is_node(listener_, identity_)) {
    context_.client_log.warn(
        context_.loop().now(),
        "denied {} a connection as a node: it is neither this node's own user nor in super.users",
        identity_.describe());
  } else if (const auto hello = decode<Hello>(frame.from(1))) {
    owner_.on_peer(*hello, std::move(channel_).release());
  }
  owner_.on_end(id_);
}

bool Connection::may_start(const Bytes& frame) const {
  if (closing_ || unmute_.armed() || !owner_.is_serving() ||
      channel_.queued_bytes() > most_unsent_bytes)
    return false;
  return slots_.empty() ||
         (is_produce(frame) && slots_.back().overlaps && slots_.size() < most_requests_in_flight &&
          buffers_.in_flight() + held_in_slots_ < most_bytes_in_flight &&
          context_.buffers.has_room_to_pipeline());
}

Result<> Connection::start(const Bytes& frame) {
  Reader in(frame, {}, most_elements_per_request);
  RequestHeader header = read_request_header(in);
  client_id_ = std::move(header.client_id).value_or("");
  if (const Result<> read = in.status(); !read)
    return failure("malformed request header: {}", read.error().message);
  const ServedApi* api = find_served_api(header.api_key);
  if (api == nullptr) return failure("request key {} is not supported", header.api_key);

  slots_.push_back({.request_size = frame.size(),
                    .api_key = header.api_key,
                    .began = context_.loop().now(),
                    .overlaps = is_produce(frame)});
  Result<> served = api->serve(
      context_, in, Exchange(*this, first_sequence_ + slots_.size() - 1, api->info, header));
  if (!served) {
    slots_.pop_back();
    return served;
  }
  Slot& begun = slots_.back();
  if (begun.overlaps) buffers_.set_in_flight(buffers_.in_flight() + frame.size());
  if (!begun.reply) {
    set_held(begun, ((most_elements_per_request - in.elements_left()) * bytes_per_element) +
                        (begun.overlaps ? 0 : frame.size()));
    count_memory();
  }
  return {};
}

void Connection::finish(std::uint64_t sequence, Payload reply) {
  if (is_evicted_) return;
  Slot& done = slot(sequence);
  set_held(done, memory_of(reply));
  done.reply = std::move(reply);
  // At once, since thousands of large replies may be made before the turn ends.
  count_memory();
  // Not now: we may be deep inside a shard, which the connection's next request would enter again.
  advance_soon_.request();
}

// Requests before the bad one are sound, and still get their replies.
void Connection::drop(const Error& reason) {
  context_.client_log.warn(context_.loop().now(), "closing the connection from {}: {}",
                           channel_.peer_name(), reason.message);
  channel_.pause_reading();
  slots_.push_back({.then_close = true, .reply = Payload{}});
  advance_soon_.request();
}

void Connection::advance() {
  if (is_evicted_) return owner_.on_end(id_);
  while (!closing_ && !slots_.empty()) {
    Slot& done = slots_.front();
    if (!done.reply) break;
    closing_ = done.then_close;
    bytes_sent_ += done.reply->size();
    if (done.held_bytes > most_unsent_bytes)
      large_replies_.push_back({bytes_sent_, done.held_bytes});
    set_held(done, 0);
    if (!done.reply->empty()) channel_.send(std::move(*done.reply));
    if (done.api_key)
      observe(latencies_of_request(context_.shard().totals(), *done.api_key),
              context_.loop().exact_now() - done.began);
    if (done.overlaps) buffers_.set_in_flight(buffers_.in_flight() - done.request_size);
    slots_.pop_front();
    ++first_sequence_;
    last_reply_ = context_.loop().now();
  }
  if (closing_ && channel_.queued_bytes() == 0) return owner_.on_end(id_);
  count_memory();
  if (!next_request_ || !may_start(*next_request_)) return;
  const Bytes frame = std::move(*next_request_);
  next_request_.reset();
  if (const Result<> started = start(frame); !started) return drop(started.error());
  channel_.resume_reading();
}

void Connection::on_drained() {
  if (closing_ || next_request_) advance_soon_.request();
  buffers_.note_progress();
  count_memory();
}

void Connection::count_memory() {
  const std::size_t queued = channel_.queued_bytes();
  // A client that is steadily reading a large reply is not stalled.
  if (constexpr std::size_t stride = 256 * kib;
      bytes_sent_ >= queued + sent_at_progress_ + stride) {
    sent_at_progress_ = bytes_sent_ - queued;
    buffers_.note_progress();
  }
  std::erase_if(large_replies_,
                [&](const LeavingReply& reply) { return reply.ends_at + queued <= bytes_sent_; });
  std::size_t leaving = 0;
  for (const LeavingReply& reply : large_replies_) leaving += reply.memory;
  buffers_.hold(channel_.held_bytes() + (leaving - std::min(leaving, queued)) + held_in_slots_ +
                (next_request_ ? next_request_->size() : 0));
}

void Connection::evict() {
  context_.client_log.warn(context_.loop().now(),
                           "closing the connection from {}: it has tied up memory for longest, and "
                           "connection.buffers.max.bytes is used up",
                           channel_.peer_name());
  is_evicted_ = true;
  channel_.abandon();
  next_request_.reset();
  for (Slot& each : slots_) each.reply.reset();
  advance_soon_.request();
}

void Connection::on_close(const Error& reason) {
  if (reason.code == std::errc::message_size) {
    context_.client_log.warn(context_.loop().now(),
                             "closing the connection from {}: {} (socket.request.max.bytes)",
                             channel_.peer_name(), reason.message);
  }
  owner_.on_end(id_);
}

void Connection::check_idleness() {
  if (peers_only_) return owner_.on_end(id_);
  const std::int64_t millis = context_.settings.layers().number("connections.max.idle.ms");
  if (millis < 0) return;
  const Instant now = context_.loop().now();
  const Instant last_active = (slots_.empty() && !unmute_.armed()) || closing_
                                  ? std::max(channel_.last_received(), last_reply_)
                                  : now;
  if (last_active + from_millis(millis) >= now)
    return idle_check_.arm_at(std::max(last_active + from_millis(millis), now + 100ms));
  owner_.on_end(id_);
}

}  // namespace paceline
