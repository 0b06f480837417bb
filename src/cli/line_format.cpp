#include "cli/line_format.h"

#include "base/ranges.h"
#include "base/text.h"
#include "cli/key_value.h"
#include "platform/terminal.h"

namespace paceline {

Result<LineParser> LineParser::from_properties(const std::vector<std::string>& properties) {
  LineParser parser;
  for (const std::string& argument : properties) {
    const KeyValue property = TRY(KeyValue::parse(argument));
    if (property.key == "parse.key") {
      parser.parse_key_ = TRY(property.as_bool());
    } else if (property.key == "ignore.error") {
      parser.key_optional_ = TRY(property.as_bool());
    } else if (property.key == "key.separator") {
      if (property.value.empty()) return failure("key.separator may not be empty");
      parser.key_separator_ = property.value;
    } else if (property.key == "null.marker") {
      parser.null_marker_ = property.value;
    } else {
      return failure("the reader property {} is not supported", quoted(property.key));
    }
  }
  return parser;
}

Result<OutgoingRecord> LineParser::parse(std::string_view line) const {
  const std::size_t key_end = parse_key_ ? line.find(key_separator_) : std::string_view::npos;
  if (key_end != std::string_view::npos) {
    return OutgoingRecord{.key = field(line.substr(0, key_end)),
                          .value = field(line.substr(key_end + key_separator_.size()))};
  }
  if (parse_key_ && !key_optional_) return failure("no key separator {}", quoted(key_separator_));
  return OutgoingRecord{.value = field(line)};
}

std::optional<ByteView> LineParser::field(std::string_view text) const {
  if (text == null_marker_) return std::nullopt;
  return as_bytes(text);
}

Result<LinePrinter> LinePrinter::from_properties(const std::vector<std::string>& properties) {
  LinePrinter printer;
  const std::map<std::string_view, bool*> columns{{"print.timestamp", &printer.timestamp_},
                                                  {"print.partition", &printer.partition_},
                                                  {"print.offset", &printer.offset_},
                                                  {"print.epoch", &printer.epoch_},
                                                  {"print.key", &printer.key_},
                                                  {"print.value", &printer.value_}};
  const std::map<std::string_view, std::string*> texts{
      {"key.separator", &printer.column_separator_},
      {"line.separator", &printer.line_separator_},
      {"null.literal", &printer.null_literal_}};
  for (const std::string& argument : properties) {
    const KeyValue property = TRY(KeyValue::parse(argument));
    if (const auto* column = find_in(columns, property.key)) {
      **column = TRY(property.as_bool());
    } else if (const auto* text = find_in(texts, property.key)) {
      **text = property.value;
    } else {
      return failure("the formatter property {} is not supported", quoted(property.key));
    }
  }
  return printer;
}

void LinePrinter::print(const ConsumedRecord& record) const {
  bool started = false;
  const auto column = [&](std::string_view text) {
    if (std::exchange(started, true)) write_output(column_separator_);
    write_output(text);
  };
  if (timestamp_ && record.timestamp == no_timestamp) {
    column("NO_TIMESTAMP");
  } else if (timestamp_) {
    column(fmt::format("{}:{}", record.log_append_time ? "LogAppendTime" : "CreateTime",
                       record.timestamp));
  }
  if (partition_) column(fmt::format("Partition:{}", record.partition));
  if (offset_) column(fmt::format("Offset:{}", record.offset));
  if (epoch_) column(fmt::format("Epoch:{}", record.leader_epoch));
  if (key_) column(record.key ? as_text(*record.key) : null_literal_);
  if (value_) column(record.value ? as_text(*record.value) : null_literal_);
  if (started) write_output(line_separator_);
}

}  // namespace paceline
