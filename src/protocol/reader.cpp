#include "protocol/reader.h"

namespace paceline {

Result<> Reader::status() const {
  if (ok()) return {};
  return failure("{}", fault_);
}

void Reader::fail(const char* fault) {
  if (ok()) fault_ = fault;
  position_ = end_;
}

std::uint32_t Reader::unsigned_varint() {
  std::uint32_t value = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    const auto byte = integer<std::uint8_t>();
    value |= static_cast<std::uint32_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  fail("a varint is longer than five bytes");
  return 0;
}

ByteView Reader::view(std::size_t length) {
  return has(length) ? ByteView{advance(length), length} : ByteView{};
}

Bytes Reader::bytes(std::size_t length) {
  if (!has(length)) return {};
  return input_.slice(std::exchange(position_, position_ + length), length);
}

bool Reader::admit_elements(std::size_t count) {
  if (count > elements_left_) {
    fail("the message has too many array elements");
    return false;
  }
  elements_left_ -= count;
  return true;
}

void Reader::skip_tagged_fields() {
  tagged_fields([](std::uint32_t) {});
}

}  // namespace paceline
