#include "base/crc32c.h"

#include <isa-l/crc.h>

#include <limits>

namespace paceline {

std::uint32_t crc32c(ByteView bytes) {
  INVARIANT(bytes.size() <= std::numeric_limits<int>::max(), "checksum of {} bytes", bytes.size());
  // ISA-L leaves out the final inversion, and its signature lacks the const.
  return ~crc32_iscsi(const_cast<std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()), ~0U);
}

}  // namespace paceline
