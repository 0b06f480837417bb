#pragma once

#include "controller/messages.h"
#include "metadata/image.h"

namespace paceline::fuzz {

// From a process that has just started on the broker's usual disk.
Register registration_of(NodeId broker, std::uint64_t incarnation);

// Brokers 1 to 3, and the topic "orders" with two partitions on all of them.
const Image& small_cluster();

}  // namespace paceline::fuzz
