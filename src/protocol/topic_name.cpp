#include "protocol/topic_name.h"

#include "base/text.h"

namespace paceline {

Refusable<> check_topic_name(std::string_view name) {
  constexpr std::size_t longest = 249;
  const auto invalid = [&](std::string_view reason) {
    return refuse(ErrorCode::invalid_topic_exception, "The topic name {} {}.", quoted(name),
                  reason);
  };
  if (name.empty()) return invalid("is empty");
  if (name == "." || name == "..") return invalid("is reserved");
  if (name.size() > longest) return invalid("is longer than 249 characters");
  const auto legal = [](char c) { return is_alphanumeric(c) || c == '.' || c == '_' || c == '-'; };
  if (!std::ranges::all_of(name, legal)) {
    return invalid("has a character other than ASCII letters, digits, '.', '_' and '-'");
  }
  return {};
}

std::unexpected<Refusal> unknown_topic(std::string_view name) {
  return refuse(ErrorCode::unknown_topic_or_partition, "The topic {} does not exist.",
                quoted(name));
}

}  // namespace paceline
