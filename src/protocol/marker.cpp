#include "protocol/marker.h"

#include <array>

#include "protocol/records.h"

namespace paceline {
namespace {

// Both start with a version of two bytes, which is zero.
using MarkerKey = std::array<std::uint8_t, 4>;
using MarkerValue = std::array<std::uint8_t, 6>;

}  // namespace

Batch marker_batch(const Marker& marker, Timestamp now) {
  const MarkerKey key{0, 0, 0, raw(marker.ending)};
  MarkerValue value{};
  store_big_endian(&value[2], raw(marker.coordinator_epoch));
  BatchBuilder batch({.attributes = BatchHeader::transactional_bit | BatchHeader::control_bit,
                      .producer = marker.producer.id,
                      .producer_epoch = marker.producer.epoch});
  batch.add({.timestamp = now, .key = key, .value = value});
  return std::move(batch).finish();
}

std::optional<Marker> marker_in(const Batch& batch) {
  if (!batch.header.is_marker()) return std::nullopt;
  auto records = RecordReader::open(batch);
  const auto record = records ? records->next() : std::nullopt;
  if (!record || !record->key || record->key->size() < sizeof(MarkerKey) || !record->value ||
      record->value->size() < sizeof(MarkerValue))
    return std::nullopt;
  const bool commits = load_big_endian<std::int16_t>(&(*record->key)[2]) == raw(Ending::commit);
  return Marker{{batch.header.producer, batch.header.producer_epoch},
                commits ? Ending::commit : Ending::abort,
                LeaderEpoch{load_big_endian<std::int32_t>(&(*record->value)[2])}};
}

}  // namespace paceline
