#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/random.h"

namespace paceline {

struct Uuid {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static Uuid generate(Random& random);

  // Kafka's text form: 22 characters of URL-safe base64.
  static std::optional<Uuid> parse(std::string_view text);
  std::string to_string() const;

  bool is_zero() const { return high == 0 && low == 0; }
  friend auto operator<=>(const Uuid&, const Uuid&) = default;
};

// Names a partition for as long as it exists: a topic created again under its old name has a new
// id.
struct PartitionId {
  Uuid topic;
  std::int32_t index = 0;

  friend auto operator<=>(const PartitionId&, const PartitionId&) = default;
};

}  // namespace paceline

template <>
struct std::hash<paceline::Uuid> {
  std::size_t operator()(const paceline::Uuid& id) const { return id.high ^ id.low; }
};

template <>
struct std::hash<paceline::PartitionId> {
  std::size_t operator()(const paceline::PartitionId& id) const {
    return (id.topic.high ^ id.topic.low) + static_cast<std::size_t>(id.index);
  }
};
