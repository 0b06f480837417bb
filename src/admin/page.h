#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "admin/json.h"

namespace paceline {

// The part of a long list that is wanted.
struct Page {
  std::size_t offset = 0;
  std::size_t limit = SIZE_MAX;

  // `{"total": ..., name: [...]}`, with `describe` called for the items on this page only.
  template <typename Item, typename Describe>
  Json report(const char* name, const std::vector<Item>& items, Describe describe) const {
    const std::span rest = std::span{items}.subspan(std::min(offset, items.size()));
    Json list = Json::array();
    for (const Item& item : rest.first(std::min(limit, rest.size())))
      list.push_back(describe(item));
    return {{"total", items.size()}, {name, std::move(list)}};
  }
};

}  // namespace paceline
