#include "cli/text_table.h"

#include "base/text.h"

namespace paceline {

TextTable::TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::vector<std::string> titles;
  titles.reserve(columns_.size());
  for (const Column& column : columns_) titles.push_back(column.title);
  add(std::move(titles));
}

void TextTable::add(std::vector<std::string> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = cells[i].empty() ? "-" : printable(cells[i]);
    columns_.at(i).least_width = std::max(columns_.at(i).least_width, cells[i].size());
  }
  rows_.push_back(std::move(cells));
}

std::string TextTable::text() const {
  std::string text;
  for (const auto& row : rows_) {
    std::size_t padding = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!columns_[i].shown) continue;
      text.append(padding, ' ').append(row[i]);
      padding = columns_[i].least_width - row[i].size() + 1;
    }
    text += '\n';
  }
  return text;
}

}  // namespace paceline
