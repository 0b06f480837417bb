#include "cli/reset_plan.h"

#include "base/text.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

// Empty if a quotation is left open.
std::vector<std::string> split_csv_line(std::string_view line) {
  std::vector<std::string> fields(1);
  bool in_quotes = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (in_quotes && line.substr(at).starts_with(R"("")")) {
      fields.back() += line[at++];
    } else if (line[at] == '"') {
      in_quotes = !in_quotes;
    } else if (line[at] == ',' && !in_quotes) {
      fields.emplace_back();
    } else {
      fields.back() += line[at];
    }
  }
  if (in_quotes) fields.clear();
  return fields;
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(", \"") == std::string::npos) return printable(text);
  std::string field = "\"";
  for (const char c : printable(text)) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

}  // namespace

Result<ResetPlan> parse_reset_plan(std::string_view csv,
                                   const std::optional<std::string>& only_group) {
  ResetPlan plan;
  for (const std::string& line : split_list(without_byte_order_mark(csv), '\n')) {
    const auto malformed = [&] {
      return failure("the line {} of --from-file is not {}TOPIC,PARTITION,OFFSET", quoted(line),
                     only_group ? "" : "GROUP,");
    };
    std::vector<std::string> fields = split_csv_line(line);
    if (fields.size() == 3 && only_group) fields.insert(fields.begin(), *only_group);
    if (fields.size() != 4) return malformed();
    fields[1] = std::string{trim(fields[1])};
    const auto index = parse_integer(trim(fields[2]));
    const auto offset = parse_integer(trim(fields[3]));
    if (!check_topic_name(fields[1]) || !index || *index < 0 || *index > INT32_MAX || !offset ||
        *offset < 0) {
      return malformed();
    }
    plan[fields[0]][{fields[1], static_cast<std::int32_t>(*index)}] = Offset{*offset};
  }
  return plan;
}

std::string format_reset_plan(const ResetPlan& plan, bool with_groups) {
  std::string csv;
  for (const auto& [group, offsets] : plan) {
    for (const auto& [partition, offset] : offsets) {
      if (with_groups) csv += csv_field(group) + ",";
      csv += fmt::format("{},{},{}\n", csv_field(partition.topic), partition.index, offset);
    }
  }
  return csv;
}

}  // namespace paceline
