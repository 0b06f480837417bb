#pragma once

#include "base/payload.h"
#include "protocol/message.h"

namespace paceline {

// Builds a payload. Small fields are copied into buffers; large records are only referred to.
class Writer {
 public:
  explicit Writer(Encoding encoding = {}) : encoding_(encoding) {}

  Encoding encoding() const { return encoding_; }
  std::int16_t version() const { return encoding_.version; }
  bool flexible() const { return encoding_.flexible; }
  void set_encoding(Encoding encoding) { encoding_ = encoding; }

  std::size_t size() const { return finished_.size() + used_; }

  template <std::integral T>
  void integer(T value) {
    store_big_endian(extend(sizeof value), value);
  }
  void unsigned_varint(std::uint64_t value);
  void signed_varint(std::int64_t value);
  void copy(ByteView bytes);
  void splice(const Payload& payload);

  // See Reader::length.
  template <std::integral Classic>
  void length(std::optional<std::size_t> value) {
    if (flexible()) {
      unsigned_varint(value ? *value + 1 : 0);
    } else {
      integer(value ? static_cast<Classic>(*value) : Classic{-1});
    }
  }

  // Makes the payload a frame: `finish` puts the size of all that follows here. Call it first.
  void begin_frame();

  Payload finish() &&;

 private:
  std::uint8_t* extend(std::size_t length) {
    if (length > buffer_.size() - used_) grow(length);
    return buffer_.writable().data() + std::exchange(used_, used_ + length);
  }
  void grow(std::size_t length);
  void cut();

  Payload finished_;
  Bytes buffer_;
  std::size_t used_ = 0;
  std::uint8_t* frame_size_ = nullptr;
  Encoding encoding_;
};

template <typename Message>
Bytes encode(const Message& message, Encoding encoding = {}) {
  Writer out(encoding);
  message.encode(out);
  return std::move(out).finish().flatten();
}

}  // namespace paceline
