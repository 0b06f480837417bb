#pragma once

#include <functional>
#include <optional>

#include "base/time.h"
#include "base/types.h"
#include "io/disk.h"

// A segment's sparse index, by offset and by time. Any subset of the entries is a correct index, so
// a missing or damaged one only makes a lookup slower.

namespace paceline {

// The start of a batch, or the end of a segment.
struct Boundary {
  Offset offset{};
  std::uint32_t position = 0;
  Timestamp max_timestamp_before = no_timestamp;  // Within this segment.
};

// A segment this small is read whole in a few calls, and is not worth a second file.
inline constexpr std::size_t smallest_indexed_size = 64 * kib;

// Writes `added` after the first `kept` entries. Readers are told the count, so the rest may stay.
Result<> write_index(Disk& disk, const std::string& path, std::uint32_t kept,
                     std::span<const Boundary> added);

// Whether all of the first `count` entries can be read.
bool index_is_sound(Disk& disk, const std::string& path, std::uint32_t count);

struct IndexHit {
  std::optional<Boundary> boundary;
  std::uint32_t entries_up_to_it = 0;
  bool met_damage = false;
};

// The last of the first `count` entries that `is_before` holds for. It must hold for a prefix.
IndexHit search_index(Disk& disk, const std::string& path, std::uint32_t count,
                      const std::function<bool(const Boundary&)>& is_before);

}  // namespace paceline
