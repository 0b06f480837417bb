#include "storage/file_names.h"

#include "base/text.h"

namespace paceline {

std::string LogLocation::directory() const {
  return fmt::format("{}/{}-{}", root, topic, id.index);
}

std::string LogLocation::file(Offset offset, std::string_view suffix) const {
  return fmt::format("{}/{:020}{}", directory(), raw(offset), suffix);
}

std::string LogLocation::topic_marker() const {
  return fmt::format("{}/{}{}", directory(), id.topic.to_string(), topic_marker_suffix);
}

std::optional<Offset> offset_in_name(std::string_view name, std::string_view suffix) {
  constexpr std::size_t digits = 20;
  if (name.size() != digits + suffix.size() || !name.ends_with(suffix) || name.front() != '0')
    return std::nullopt;
  const auto number = parse_integer(name.substr(0, digits));
  if (!number) return std::nullopt;
  return Offset{*number};
}

}  // namespace paceline
