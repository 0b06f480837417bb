#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "protocol/error_code.h"

namespace paceline {

// The numbers are those in a batch's attributes.
enum class Codec : std::uint8_t { none = 0, gzip = 1, snappy = 2, lz4 = 3, zstd = 4 };

// Accepts the names of Kafka's `compression.type`, with "none" or "uncompressed" for no codec.
std::optional<Codec> parse_codec(std::string_view name);

Bytes compress(Codec codec, ByteView plain);

// Never holds much more than `limit` bytes, whatever the input claims about its size.
Refusable<Bytes> decompress(Codec codec, ByteView compressed, std::size_t limit);

}  // namespace paceline
