#include "sim/check/write.h"

#include "base/random.h"
#include "base/text.h"

namespace paceline::sim {

std::string value_of(WriteId id, std::size_t padding) {
  std::string value = fmt::format("{}:", id);
  Random random{static_cast<std::uint64_t>(id)};
  // In runs, so that it compresses.
  for (const std::size_t size = value.size() + padding; value.size() < size;) {
    value.append(std::min<std::size_t>(8, size - value.size()), random.between('a', 'z'));
  }
  return value;
}

std::optional<WriteId> write_named_in(std::string_view value) {
  const auto number = parse_integer(value.substr(0, value.find(':')));
  return number ? std::optional{WriteId{*number}} : std::nullopt;
}

}  // namespace paceline::sim
