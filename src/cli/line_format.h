#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "client/consumer.h"
#include "client/delivery.h"

// Records as lines of text, under the property names of Kafka's console tools.

namespace paceline {

class LineParser {
 public:
  static Result<LineParser> from_properties(const std::vector<std::string>& properties);

  // The record refers to `line`, and has no partition yet.
  Result<OutgoingRecord> parse(std::string_view line) const;

 private:
  std::optional<ByteView> field(std::string_view text) const;

  bool parse_key_ = false;
  bool key_optional_ = false;
  std::string key_separator_ = "\t";
  std::optional<std::string> null_marker_;
};

class LinePrinter {
 public:
  static Result<LinePrinter> from_properties(const std::vector<std::string>& properties);

  // Keys and values go out byte for byte, so that they can be piped on.
  void print(const ConsumedRecord& record) const;

 private:
  bool timestamp_ = false;
  bool partition_ = false;
  bool offset_ = false;
  bool epoch_ = false;
  bool key_ = false;
  bool value_ = true;
  std::string column_separator_ = "\t";
  std::string line_separator_ = "\n";
  std::string null_literal_ = "null";
};

}  // namespace paceline
