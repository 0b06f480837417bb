#include "protocol/batch.h"

#include "base/crc32c.h"

namespace paceline {
namespace {

// Where each field starts.
namespace at {
constexpr std::size_t base_offset = 0;
constexpr std::size_t length = 8;
constexpr std::size_t leader_epoch = 12;
constexpr std::size_t crc = 17;
constexpr std::size_t attributes = 21;  // The checksum covers everything from here on.
constexpr std::size_t last_offset_delta = 23;
constexpr std::size_t base_timestamp = 27;
constexpr std::size_t max_timestamp = 35;
constexpr std::size_t producer = 43;
constexpr std::size_t producer_epoch = 51;
constexpr std::size_t base_sequence = 53;
constexpr std::size_t record_count = 57;
}  // namespace at

template <typename T>
T load(ByteView bytes, std::size_t position) {
  if constexpr (Enum<T>) {
    return T{load_big_endian<std::underlying_type_t<T>>(&bytes[position])};
  } else {
    return load_big_endian<T>(&bytes[position]);
  }
}

}  // namespace

std::optional<BatchHeader> BatchHeader::parse(ByteView bytes) {
  if (bytes.size() < encoded_size || bytes[magic_position] != supported_magic) return std::nullopt;
  const auto length = load<std::int32_t>(bytes, at::length);
  const auto base_offset = load<Offset>(bytes, at::base_offset);
  // No real log gets this far, and it keeps sums of offsets from overflowing.
  constexpr std::int64_t furthest_offset = INT64_MAX / 2;
  if (length < std::int32_t{encoded_size - length_prefix_size} ||
      raw(base_offset) > furthest_offset || raw(base_offset) < -furthest_offset) {
    return std::nullopt;
  }
  return BatchHeader{
      .base_offset = base_offset,
      .size = length_prefix_size + static_cast<std::size_t>(length),
      .leader_epoch = load<LeaderEpoch>(bytes, at::leader_epoch),
      .crc = load<std::uint32_t>(bytes, at::crc),
      .attributes = load<std::int16_t>(bytes, at::attributes),
      .last_offset_delta = load<std::int32_t>(bytes, at::last_offset_delta),
      .base_timestamp = load<Timestamp>(bytes, at::base_timestamp),
      .max_timestamp = load<Timestamp>(bytes, at::max_timestamp),
      .producer = load<ProducerId>(bytes, at::producer),
      .producer_epoch = load<ProducerEpoch>(bytes, at::producer_epoch),
      .base_sequence = load<std::int32_t>(bytes, at::base_sequence),
      .record_count = load<std::int32_t>(bytes, at::record_count),
  };
}

std::optional<Batch> Batch::first_in(const Bytes& bytes) {
  const auto header = BatchHeader::parse(bytes.view());
  if (!header || header->size > bytes.size()) return std::nullopt;
  return Batch{*header, bytes.slice(0, header->size)};
}

bool Batch::checksum_matches() const {
  return crc32c(bytes.view().subspan(at::attributes)) == header.crc;
}

void Batch::place(Offset base_offset, LeaderEpoch epoch) {
  header.base_offset = base_offset;
  header.leader_epoch = epoch;
  store_big_endian(&bytes.writable()[at::base_offset], raw(base_offset));
  store_big_endian(&bytes.writable()[at::leader_epoch], raw(epoch));
}

void Batch::seal() {
  const auto store = [&](std::size_t position, auto value) {
    store_big_endian(&bytes.writable()[position], value);
  };
  place(header.base_offset, header.leader_epoch);
  header.size = bytes.size();
  store(at::length, static_cast<std::int32_t>(header.size - BatchHeader::length_prefix_size));
  store(BatchHeader::magic_position, BatchHeader::supported_magic);
  store(at::attributes, header.attributes);
  store(at::last_offset_delta, header.last_offset_delta);
  store(at::base_timestamp, raw(header.base_timestamp));
  store(at::max_timestamp, raw(header.max_timestamp));
  store(at::producer, raw(header.producer));
  store(at::producer_epoch, raw(header.producer_epoch));
  store(at::base_sequence, header.base_sequence);
  store(at::record_count, header.record_count);
  header.crc = crc32c(bytes.view().subspan(at::attributes));
  store(at::crc, header.crc);
}

}  // namespace paceline
