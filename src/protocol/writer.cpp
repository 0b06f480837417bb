#include "protocol/writer.h"

namespace paceline {

void Writer::unsigned_varint(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) integer(static_cast<std::uint8_t>(value | 0x80));
  integer(static_cast<std::uint8_t>(value));
}

void Writer::signed_varint(std::int64_t value) {
  unsigned_varint((static_cast<std::uint64_t>(value) << 1) ^
                  static_cast<std::uint64_t>(value >> 63));
}

void Writer::copy(ByteView bytes) {
  if (!bytes.empty()) std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
}

void Writer::splice(const Payload& payload) {
  constexpr std::size_t cheaper_to_copy = 2 * kib;
  for (const Payload::Part& part : payload.parts()) {
    const auto* bytes = std::get_if<Bytes>(&part);
    if (bytes != nullptr && bytes->size() <= cheaper_to_copy) {
      copy(bytes->view());
    } else {
      cut();
      finished_.append(part);
    }
  }
}

void Writer::begin_frame() { frame_size_ = extend(sizeof(std::int32_t)); }

Payload Writer::finish() && {
  cut();
  if (frame_size_ != nullptr) {
    INVARIANT(size() <= INT32_MAX, "frame of {} bytes", size());
    store_big_endian(frame_size_, static_cast<std::int32_t>(size() - sizeof(std::int32_t)));
  }
  return std::move(finished_);
}

// Starts another buffer and moves nothing, so the frame's size field stays where it is.
void Writer::grow(std::size_t length) {
  cut();
  buffer_ = Bytes::uninitialised(std::max(length, std::clamp<std::size_t>(size(), 256, 64 * kib)));
}

void Writer::cut() {
  finished_.append(buffer_.slice(0, used_));
  buffer_ = buffer_.from(std::exchange(used_, 0));
}

}  // namespace paceline
