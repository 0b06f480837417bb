#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <type_traits>

namespace paceline {

enum class NodeId : std::int32_t {};
enum class LeaderEpoch : std::int32_t {};     // Rises when a partition's leader changes.
enum class PartitionEpoch : std::int32_t {};  // Rises with any change to a partition's record.
enum class BrokerEpoch : std::int64_t {};     // Rises when a new process registers under an id.
enum class Offset : std::int64_t {};          // An "end" is exclusive: the next offset to write.
enum class ProducerId : std::int64_t {};
enum class ProducerEpoch : std::int16_t {};
enum class MetadataIndex : std::int64_t {};  // A position in the controllers' log.

template <typename T>
concept Enum = std::is_enum_v<T>;

template <Enum T>
constexpr std::underlying_type_t<T> raw(T value) {
  return static_cast<std::underlying_type_t<T>>(value);
}

template <Enum T>
constexpr T successor(T value) {
  return static_cast<T>(raw(value) + 1);
}

constexpr Offset operator+(Offset base, std::int64_t records) {
  return Offset{raw(base) + records};
}
constexpr Offset operator-(Offset base, std::int64_t records) {
  return Offset{raw(base) - records};
}
constexpr std::int64_t operator-(Offset end, Offset start) { return raw(end) - raw(start); }

// Lets fmt print any of our enums as its number.
template <Enum T>
constexpr std::int64_t format_as(T value) {
  return static_cast<std::int64_t>(value);
}

}  // namespace paceline
