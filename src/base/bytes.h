#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include "base/invariant.h"

namespace paceline {

using ByteView = std::span<const std::uint8_t>;
using MutableByteView = std::span<std::uint8_t>;

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// A slice of a reference-counted buffer. Copies and sub-slices share the buffer, so a record goes
// from the socket to the log without being copied.
class Bytes {
 public:
  Bytes() = default;

  static Bytes uninitialised(std::size_t size) {
    Bytes bytes;
    bytes.owner_ = std::make_shared_for_overwrite<std::uint8_t[]>(size);
    bytes.view_ = {bytes.owner_.get(), size};
    return bytes;
  }

  static Bytes copy_of(ByteView source) {
    Bytes bytes = uninitialised(source.size());
    if (!source.empty()) std::memcpy(bytes.view_.data(), source.data(), source.size());
    return bytes;
  }

  std::size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }
  const std::uint8_t* data() const { return view_.data(); }
  ByteView view() const { return view_; }

  // Only for a caller that knows nobody else is looking at this part of the buffer.
  MutableByteView writable() const { return view_; }

  Bytes slice(std::size_t start, std::size_t length) const {
    INVARIANT(start <= size() && length <= size() - start, "slice {}+{} of {} bytes", start, length,
              size());
    Bytes part = *this;
    part.view_ = view_.subspan(start, length);
    return part;
  }
  Bytes from(std::size_t start) const { return slice(start, size() - start); }

  friend bool operator==(const Bytes& a, const Bytes& b) {
    return as_text(a.view()) == as_text(b.view());
  }

 private:
  std::shared_ptr<std::uint8_t[]> owner_;
  MutableByteView view_;
};

static_assert(std::endian::native == std::endian::little);

template <std::integral T>
T load_big_endian(const std::uint8_t* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return std::byteswap(value);
}

template <std::integral T>
void store_big_endian(std::uint8_t* target, T value) {
  value = std::byteswap(value);
  std::memcpy(target, &value, sizeof value);
}

}  // namespace paceline
