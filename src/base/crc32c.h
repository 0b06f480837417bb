#pragma once

#include "base/bytes.h"

namespace paceline {

std::uint32_t crc32c(ByteView bytes);

}  // namespace paceline
