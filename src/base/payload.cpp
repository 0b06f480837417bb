#include "base/payload.h"

namespace paceline {

void Payload::append(Part part) {
  const std::size_t length = size_of(part);
  if (length == 0) return;
  size_ += length;
  parts_.push_back(std::move(part));
}

Bytes Payload::flatten() const {
  if (parts_.size() == 1) return std::get<Bytes>(parts_.front());
  Bytes whole = Bytes::uninitialised(size_);
  std::uint8_t* cursor = whole.writable().data();
  for (const Part& part : parts_) {
    const auto& bytes = std::get<Bytes>(part);
    std::memcpy(cursor, bytes.data(), bytes.size());
    cursor += bytes.size();
  }
  return whole;
}

}  // namespace paceline
