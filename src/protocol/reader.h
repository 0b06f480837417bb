#pragma once

#include "base/bytes.h"
#include "base/result.h"
#include "protocol/message.h"

namespace paceline {

// Reads untrusted bytes. The first fault sticks, and every later read yields zeroes, so decoders
// check once at the end.
class Reader {
 public:
  // An array element can take one byte on the wire and a hundred in memory, so the size of the
  // input alone is a poor bound on what decoding it allocates.
  static constexpr std::size_t no_element_limit = SIZE_MAX;

  explicit Reader(Bytes input, Encoding encoding = {}, std::size_t element_limit = no_element_limit)
      : input_(std::move(input)),
        end_(input_.size()),
        elements_left_(element_limit),
        encoding_(encoding) {}

  std::int16_t version() const { return encoding_.version; }
  bool flexible() const { return encoding_.flexible; }
  void set_encoding(Encoding encoding) { encoding_ = encoding; }

  bool ok() const { return fault_ == nullptr; }
  Result<> status() const;
  void fail(const char* fault);
  std::size_t remaining() const { return end_ - position_; }

  template <std::integral T>
  T integer() {
    return has(sizeof(T)) ? load_big_endian<T>(advance(sizeof(T))) : T{};
  }
  std::uint32_t unsigned_varint();
  ByteView view(std::size_t length);
  Bytes bytes(std::size_t length);

  // The length before a string (Classic is int16), or before bytes or an array (int32). Empty means
  // null.
  template <std::integral Classic>
  std::optional<std::size_t> length() {
    const std::int64_t value =
        flexible() ? std::int64_t{unsigned_varint()} - 1 : std::int64_t{integer<Classic>()};
    if (value < 0) return std::nullopt;
    return has(static_cast<std::size_t>(value)) ? static_cast<std::size_t>(value) : 0;
  }

  bool admit_elements(std::size_t count);
  std::size_t elements_left() const { return elements_left_; }

  // Calls `read_field(tag)` with this reader confined to each field; what it leaves is skipped.
  template <typename ReadField>
  void tagged_fields(ReadField read_field) {
    if (!flexible()) return;
    for (std::uint32_t count = unsigned_varint(); count > 0 && ok(); --count) {
      const std::uint32_t tag = unsigned_varint();
      const std::size_t size = unsigned_varint();
      if (!has(size)) return;
      const std::size_t outer_end = std::exchange(end_, position_ + size);
      read_field(tag);
      if (ok()) position_ = std::exchange(end_, outer_end);
    }
  }
  void skip_tagged_fields();

 private:
  bool has(std::size_t length) {
    if (length <= remaining()) return true;
    fail("a field runs past the end of the message");
    return false;
  }
  const std::uint8_t* advance(std::size_t length) {
    return input_.data() + std::exchange(position_, position_ + length);
  }

  Bytes input_;
  std::size_t position_ = 0;
  std::size_t end_;
  std::size_t elements_left_;
  Encoding encoding_;
  const char* fault_ = nullptr;
};

template <typename Message>
Result<Message> decode(Reader& in) {
  Message message;
  message.decode(in);
  TRY(in.status());
  return message;
}

template <typename Message>
Result<Message> decode(Bytes input, Encoding encoding = {}) {
  Reader in(std::move(input), encoding);
  return decode<Message>(in);
}

}  // namespace paceline
