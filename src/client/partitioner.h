#pragma once

#include "base/bytes.h"

namespace paceline {

// The partition that Kafka's Java producer chooses for a key.
std::int32_t partition_for_key(ByteView key, std::int32_t partition_count);

}  // namespace paceline
