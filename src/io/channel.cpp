#include "io/channel.h"

#include <algorithm>

namespace paceline {
namespace {

constexpr std::size_t prefix_size = 4;
constexpr std::size_t smallest_read = 4 * kib;
constexpr std::size_t largest_read = 256 * kib;

// A size prefix is only a claim, and is trusted up to twice the largest frame so far, within these
// bounds. Beyond that, the buffer grows as the bytes really arrive.
constexpr std::size_t smallest_trusted_claim = 16 * kib;
constexpr std::size_t largest_trusted_claim = 2 * mib;

// A busy peer yields to the rest of the loop after this much.
constexpr std::size_t bytes_per_turn = 1 * mib;

constexpr std::size_t buffers_per_write = 256;

}  // namespace

Channel::Channel(Loop& loop, std::unique_ptr<Socket> socket, ChannelHandler& handler,
                 std::size_t max_frame_size)
    : loop_(loop),
      socket_(std::move(socket)),
      handler_(&handler),
      max_frame_size_(max_frame_size),
      trusted_claim_(smallest_trusted_claim),
      read_size_(smallest_read),
      last_received_(loop.now()),
      receive_soon_(loop, [this] { receive(); }),
      flush_soon_(loop, [this] { flush(); }) {
  socket_->watch(loop, *this);
}

std::unique_ptr<Socket> Channel::release() && {
  closed_ = true;
  socket_->unwatch();
  return std::move(socket_);
}

std::size_t Channel::held_bytes() const {
  return inbox_allocation_ + (queued_bytes_ - queued_file_bytes_) +
         (outbox_.size() * sizeof(Payload::Part));
}

void Channel::abandon() {
  closed_ = true;
  inbox_ = {};
  outbox_.clear();
  received_ = inbox_allocation_ = queued_bytes_ = queued_file_bytes_ = 0;
}

void Channel::on_ready(Readiness readiness) {
  hung_up_ |= readiness.hung_up;
  readable_ |= readiness.readable || readiness.hung_up;
  if (readiness.writable || readiness.hung_up) {
    writable_ = true;
    if (!outbox_.empty()) flush_soon_.request();
  }
  receive();
}

void Channel::close(const Error& reason) {
  if (!std::exchange(closed_, true)) handler_->on_close(reason);
}

void Channel::resume_reading() {
  if (std::exchange(paused_, false)) receive_soon_.request();
}

void Channel::receive() {
  const auto alive = lifetime_.watch();
  for (std::size_t total = 0; !paused_ && !closed_;) {
    auto frame = take_frame();
    if (!frame) return close(frame.error());
    if (*frame) {
      handler_->on_frame(std::move(**frame));
      if (alive.expired()) return;
      continue;
    }
    if (!readable_) break;
    if (total >= bytes_per_turn) {
      loop_.post(lifetime_.guard([this] { receive(); }));
      break;
    }
    make_room();
    const MutableByteView room = inbox_.writable().subspan(received_);
    const auto count = socket_->read(room);
    if (!count) return close(count.error());
    if (*count > 0) last_received_ = loop_.now();
    if (*count == read_size_) read_size_ = std::min(2 * read_size_, largest_read);
    readable_ = *count == room.size() || (hung_up_ && *count > 0);
    received_ += *count;
    total += *count;
  }
  if (received_ == 0) inbox_ = {};
  // The frame at which the handler paused is a slice of the same buffer.
  if (received_ == 0 && !paused_) inbox_allocation_ = 0;
  if (!closed_) handler_->on_waiting();
}

Result<std::optional<Bytes>> Channel::take_frame() {
  if (received_ < prefix_size) return std::nullopt;
  const auto size = load_big_endian<std::uint32_t>(inbox_.data());
  if (size > max_frame_size_) {
    return std::unexpected(
        Error{fmt::format("a frame of {} bytes is over the limit of {}", size, max_frame_size_),
              std::errc::message_size});
  }
  if (received_ < prefix_size + size) return std::nullopt;
  // The next is likely to be large too, and what is read before its size is known gets copied.
  if (size > largest_read / 2) read_size_ = smallest_read;
  Bytes frame = inbox_.slice(prefix_size, size);
  inbox_ = inbox_.from(prefix_size + size);
  received_ -= prefix_size + size;
  trusted_claim_ = std::clamp(2 * std::size_t{size}, trusted_claim_, largest_trusted_claim);
  // Or the first byte of the next frame would keep a huge buffer alive.
  if (inbox_allocation_ > largest_read) move_inbox(received_);
  return frame;
}

// The inbox ends with a little slack past the frame that is arriving. That usually catches the next
// size prefix, so each large frame is read straight into a buffer of its own.
void Channel::make_room() {
  std::size_t needed = received_ + 1;
  std::size_t capacity = read_size_;
  if (received_ >= prefix_size) {
    const std::size_t whole = prefix_size + load_big_endian<std::uint32_t>(inbox_.data());
    if (whole <= trusted_claim_) needed = whole;
    capacity =
        std::max(capacity, std::min(whole + (1 * kib), std::max(trusted_claim_, 2 * received_)));
  }
  if (inbox_.size() < needed) move_inbox(capacity);
}

void Channel::move_inbox(std::size_t capacity) {
  const Bytes moved = capacity > 0 ? Bytes::uninitialised(capacity) : Bytes{};
  std::copy_n(inbox_.data(), received_, moved.writable().data());
  inbox_ = moved;
  inbox_allocation_ = capacity;
}

void Channel::send(Payload frame) {
  queued_bytes_ += frame.size();
  for (Payload::Part& part : std::move(frame).take_parts()) {
    if (std::holds_alternative<FileRange>(part)) queued_file_bytes_ += size_of(part);
    outbox_.push_back(std::move(part));
  }
  flush_soon_.request();
}

void Channel::flush() {
  if (closed_) return;
  while (writable_ && !outbox_.empty()) {
    const auto took_all = write_front();
    if (!took_all) return close(took_all.error());
    writable_ = *took_all;
  }
  outbox_.empty() ? handler_->on_drained() : handler_->on_waiting();
}

// Writes one file range, or one run of buffers. False means that the socket is full.
Result<bool> Channel::write_front() {
  if (const auto* range = std::get_if<FileRange>(&outbox_.front())) {
    // A short count need not mean a full socket here: the file may have been cut. The next call
    // tells which.
    const std::size_t written = TRY(socket_->send_file(*range));
    queued_file_bytes_ -= written;
    consume(written);
    return written > 0;
  }
  absl::InlinedVector<ByteView, 16> buffers;
  std::size_t offered = 0;
  for (const Payload::Part& part : outbox_) {
    const auto* bytes = std::get_if<Bytes>(&part);
    if (bytes == nullptr || buffers.size() == buffers_per_write) break;
    buffers.push_back(bytes->view());
    offered += bytes->size();
  }
  const std::size_t written = TRY(socket_->write(buffers, offered < queued_bytes_));
  consume(written);
  return written == offered;
}

void Channel::consume(std::size_t written) {
  queued_bytes_ -= written;
  while (written > 0 && written >= size_of(outbox_.front())) {
    written -= size_of(outbox_.front());
    outbox_.pop_front();
  }
  if (written == 0) return;
  if (auto* range = std::get_if<FileRange>(&outbox_.front())) {
    range->position += written;
    range->length -= written;
  } else {
    auto& bytes = std::get<Bytes>(outbox_.front());
    bytes = bytes.from(written);
  }
}

}  // namespace paceline
