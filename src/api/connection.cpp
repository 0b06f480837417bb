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

bool is_produce(const Bytes& frame) {
  return frame.size() >= 2 &&
         load_big_endian<std::int16_t>(frame.data()) == ProduceRequest::api.key;
}

}  // namespace

Connection::Connection(ApiContext& context, ConnectionOwner& owner, std::uint64_t id,
                       const ListenerSettings& listener, std::unique_ptr<Socket> socket)
    : context_(context),
      owner_(owner),
      id_(id),
      listener_(listener),
      opened_(context.loop().now()),
      last_reply_(opened_),
      channel_(context.loop(), std::move(socket), *this,
               context.settings.layers().size("socket.request.max.bytes")),
      advance_soon_(context.loop(), [this] { advance(); }),
      idle_check_(context.loop(), [this] { check_idleness(); }) {
  idle_check_.arm(1s);
}

void Connection::on_frame(Bytes frame) {
  const bool is_first = first_sequence_ == 0 && slots_.empty();
  if (is_first && holds<Hello>(frame) && frame.size() <= max_handshake_size &&
      listener_.name == context_.settings.peer_listener) {
    if (const auto hello = decode<Hello>(frame.from(1)))
      owner_.on_peer(*hello, std::move(channel_).release());
    return owner_.on_end(id_);
  }
  if (peers_only_) return owner_.on_end(id_);
  if (!may_start(frame)) {
    next_request_ = std::move(frame);
    return channel_.pause_reading();
  }
  if (const Result<> started = start(frame); !started) drop(started.error());
}

bool Connection::may_start(const Bytes& frame) const {
  if (closing_ || !owner_.is_serving() || channel_.queued_bytes() > most_unsent_bytes) return false;
  return slots_.empty() ||
         (is_produce(frame) && slots_.back().overlaps && slots_.size() < most_requests_in_flight &&
          bytes_in_flight_ < most_bytes_in_flight);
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
  bytes_in_flight_ += frame.size();
  Result<> served = api->serve(
      context_, in, Exchange(*this, first_sequence_ + slots_.size() - 1, api->info, header));
  if (!served) slots_.pop_back();
  return served;
}

// Requests before the bad one are sound, and still get their replies.
void Connection::drop(const Error& reason) {
  context_.logger.warn("closing the connection from {}: {}", channel_.peer_name(), reason.message);
  channel_.pause_reading();
  slots_.push_back({.then_close = true, .reply = Payload{}});
  advance_soon_.request();
}

void Connection::advance() {
  while (!closing_ && !slots_.empty()) {
    Slot& done = slots_.front();
    if (!done.reply) break;
    closing_ = done.then_close;
    if (!done.reply->empty()) channel_.send(std::move(*done.reply));
    if (done.api_key)
      observe(latencies_of_request(context_.shard().totals(), *done.api_key),
              context_.loop().exact_now() - done.began);
    bytes_in_flight_ -= done.request_size;
    slots_.pop_front();
    ++first_sequence_;
    last_reply_ = context_.loop().now();
  }
  if (closing_ && channel_.queued_bytes() == 0) return owner_.on_end(id_);
  if (!next_request_ || !may_start(*next_request_)) return;
  const Bytes frame = std::move(*next_request_);
  next_request_.reset();
  if (const Result<> started = start(frame); !started) return drop(started.error());
  channel_.resume_reading();
}

void Connection::on_drained() {
  if (closing_ || next_request_) advance_soon_.request();
}

void Connection::on_close(const Error& reason) {
  if (reason.code == std::errc::message_size) {
    context_.logger.warn("closing the connection from {}: {} (socket.request.max.bytes)",
                         channel_.peer_name(), reason.message);
  }
  owner_.on_end(id_);
}

void Connection::check_idleness() {
  if (peers_only_) return owner_.on_end(id_);
  const std::int64_t millis = context_.settings.layers().number("connections.max.idle.ms");
  if (millis < 0) return;
  const Instant now = context_.loop().now();
  const Instant last_active =
      slots_.empty() || closing_ ? std::max(channel_.last_received(), last_reply_) : now;
  if (last_active + from_millis(millis) >= now)
    return idle_check_.arm_at(std::max(last_active + from_millis(millis), now + 100ms));
  owner_.on_end(id_);
}

}  // namespace paceline
