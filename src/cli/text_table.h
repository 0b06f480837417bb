#pragma once

#include <string>
#include <vector>

namespace paceline {

// Columns of left-aligned text, as Kafka's tools print them.
class TextTable {
 public:
  struct Column {
    std::string title;
    std::size_t least_width = 15;
    bool shown = true;
  };

  explicit TextTable(std::vector<Column> columns);

  // A cell for every column, shown or not. An empty one becomes "-", so that `awk` counts right.
  void add(std::vector<std::string> cells);

  bool empty() const { return rows_.size() == 1; }
  std::string text() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;  // The titles first.
};

}  // namespace paceline
