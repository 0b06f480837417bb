#pragma once

#include <algorithm>
#include <vector>

namespace paceline {

template <typename Range, typename T>
bool contains(const Range& range, const T& value) {
  return std::ranges::find(range, value) != std::ranges::end(range);
}

// Small sets of node ids are vectors, because their order is shown to users and decides elections.
template <typename T>
std::vector<T> without(std::vector<T> values, const std::vector<T>& unwanted) {
  std::erase_if(values, [&](const T& value) { return contains(unwanted, value); });
  return values;
}

template <typename T>
std::vector<T> united(std::vector<T> values, const std::vector<T>& more) {
  for (const T& value : more) {
    if (!contains(values, value)) values.push_back(value);
  }
  return values;
}

// The mapped value, or null.
template <typename Map, typename Key>
auto* find_in(Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

}  // namespace paceline
