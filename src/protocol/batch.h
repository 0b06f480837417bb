#pragma once

#include <optional>

#include "base/bytes.h"
#include "base/time.h"
#include "base/types.h"
#include "protocol/compression.h"

namespace paceline {

// The fixed part of a Kafka record batch, which is the same on the wire and on disk.
struct BatchHeader {
  static constexpr std::size_t encoded_size = 61;
  static constexpr std::size_t length_prefix_size = 12;  // The base offset and the length.
  static constexpr std::size_t magic_position = 16;
  static constexpr std::int8_t supported_magic = 2;

  static constexpr std::int16_t codec_bits = 0x07;
  static constexpr std::int16_t log_append_time_bit = 0x08;
  static constexpr std::int16_t transactional_bit = 0x10;
  static constexpr std::int16_t control_bit = 0x20;
  static constexpr std::int16_t purge_time_bit =
      0x40;  // The base timestamp says when tombstones may go.

  Offset base_offset{};
  std::size_t size = 0;  // Of the whole batch, this header included.
  LeaderEpoch leader_epoch{-1};
  std::uint32_t crc = 0;
  std::int16_t attributes = 0;
  std::int32_t last_offset_delta = 0;
  Timestamp base_timestamp = no_timestamp;
  Timestamp max_timestamp = no_timestamp;
  ProducerId producer{-1};
  ProducerEpoch producer_epoch{-1};
  std::int32_t base_sequence = -1;
  std::int32_t record_count = 0;

  // Empty unless `bytes` starts with a whole header that a batch could have. The rest of the batch
  // need not be there.
  static std::optional<BatchHeader> parse(ByteView bytes);

  Offset end_offset() const { return base_offset + (std::int64_t{last_offset_delta} + 1); }
  Codec codec() const { return static_cast<Codec>(attributes & codec_bits); }
  bool has(std::int16_t attribute_bit) const { return (attributes & attribute_bit) != 0; }
  bool is_idempotent() const { return raw(producer) >= 0; }
  // What a broker writes on a producer's behalf has none.
  bool has_sequence() const { return is_idempotent() && base_sequence >= 0; }
  bool is_transactional() const { return has(transactional_bit); }
  bool is_marker() const { return has(control_bit); }
};

// One whole batch.
struct Batch {
  BatchHeader header;
  Bytes bytes;

  // The batch at the start of `bytes`, if all of it is there. Its checksum is not checked.
  static std::optional<Batch> first_in(const Bytes& bytes);

  bool checksum_matches() const;
  Bytes body() const { return bytes.from(BatchHeader::encoded_size); }

  // Sets the two fields that a leader assigns. They lie outside the checksum.
  void place(Offset base_offset, LeaderEpoch epoch);

  // Writes `header` into `bytes`, with the right size and checksum.
  void seal();
};

// Sequence numbers count records and wrap from INT32_MAX to 0.
constexpr std::int32_t add_to_sequence(std::int32_t sequence, std::int32_t records) {
  return static_cast<std::int32_t>((std::int64_t{sequence} + records) & INT32_MAX);
}

}  // namespace paceline
