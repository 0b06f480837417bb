#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace paceline {

// Keys stay in the order written. Enums become their numbers, and an empty optional becomes null.
using Json = nlohmann::ordered_json;

// On one line. Bytes that are not UTF-8 become U+FFFD, since names come from clients.
std::string json_text(const Json& value);

}  // namespace paceline

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(paceline::Json& json, const std::optional<T>& value) {
    json = value ? paceline::Json(*value) : paceline::Json();
  }
};
