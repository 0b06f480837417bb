#include "base/uuid.h"

#include <absl/strings/escaping.h>

#include <array>

#include "base/bytes.h"

namespace paceline {

Uuid Uuid::generate(Random& random) {
  for (;;) {
    const Uuid id{random.next(), random.next()};
    // Kafka reserves the lowest ids, and a leading dash would read as a flag on a command line.
    if (id.high != 0 && !id.to_string().starts_with('-')) return id;
  }
}

std::optional<Uuid> Uuid::parse(std::string_view text) {
  std::string decoded;
  if (!absl::WebSafeBase64Unescape({text.data(), text.size()}, &decoded) || decoded.size() != 16) {
    return std::nullopt;
  }
  const std::uint8_t* bytes = as_bytes(decoded).data();
  return Uuid{load_big_endian<std::uint64_t>(bytes), load_big_endian<std::uint64_t>(bytes + 8)};
}

std::string Uuid::to_string() const {
  std::array<std::uint8_t, 16> bytes{};
  store_big_endian(bytes.data(), high);
  store_big_endian(bytes.data() + 8, low);
  return absl::WebSafeBase64Escape({as_text(bytes).data(), bytes.size()});
}

}  // namespace paceline
