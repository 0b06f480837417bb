#pragma once

#include <optional>
#include <string>

#include "client/delivery.h"

namespace paceline::sim {

using paceline::format_as;  // Or fmt would not find it for the enums of this namespace.

enum class WriteId : std::int64_t {};   // Counts a topic's writes in the order they were made.
enum class WriterId : std::int32_t {};  // One for each producer that is ever started.

// One record, as the client that sent it knows it.
struct Write {
  WriterId writer{};
  std::int32_t partition = 0;
  RequiredAcks acks = RequiredAcks::all;
  bool idempotent = false;
  std::size_t padding = 0;
  Instant sent_at;
  std::optional<Fate> fate;
};

// A value names its write, and the rest of it follows from the name, so any change to it shows.
std::string value_of(WriteId id, std::size_t padding);
std::optional<WriteId> write_named_in(std::string_view value);

}  // namespace paceline::sim
