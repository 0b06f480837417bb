#include "config/properties.h"

#include <charconv>
#include <vector>

#include "base/text.h"

namespace paceline {
namespace {

constexpr std::string_view blanks = " \t\f";

std::string_view skip_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

struct LogicalLine {
  int number;
  std::string text;
};

bool is_continued(std::string_view line) {
  const std::size_t last_other = line.find_last_not_of('\\');
  return (line.size() - (last_other == std::string_view::npos ? 0 : last_other + 1)) % 2 == 1;
}

// Joins continued lines, and drops comments and blank lines.
std::vector<LogicalLine> logical_lines(std::string_view text) {
  std::vector<LogicalLine> lines;
  bool continuing = false;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = skip_blanks(text.substr(0, end));
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    if (!continuing) {
      if (line.empty() || line.front() == '#' || line.front() == '!') continue;
      lines.push_back({number, {}});
    }
    // Blanks after the backslash cannot be seen, and Java would end the value there.
    const std::string_view visible = line.substr(0, line.find_last_not_of(blanks) + 1);
    continuing = is_continued(visible);
    lines.back().text += continuing ? visible.substr(0, visible.size() - 1) : line;
  }
  return lines;
}

void append_utf8(std::string& text, std::uint32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  const int trailing = 1 + (code_point >= 0x800 ? 1 : 0) + (code_point >= 0x10000 ? 1 : 0);
  text += static_cast<char>((0xff80U >> trailing) | (code_point >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | ((code_point >> (6 * i)) & 0x3f));
  }
}

Result<std::uint32_t> take_code_unit(std::string_view& text) {
  std::uint32_t unit = 0;
  const std::string_view digits = text.substr(0, 4);
  if (digits.size() < 4 ||
      std::from_chars(digits.begin(), digits.end(), unit, 16).ptr != digits.end()) {
    return failure("\\u must be followed by four hexadecimal digits");
  }
  text.remove_prefix(4);
  return unit;
}

Result<std::string> unescape(std::string_view text) {
  std::string plain;
  const auto take = [&] { return std::exchange(text, text.substr(1)).front(); };
  while (!text.empty()) {
    if (const char c = take(); c != '\\' || text.empty()) {
      plain += c;
    } else if (const char escaped = take(); escaped != 'u') {
      const std::size_t control = std::string_view{"tnrf"}.find(escaped);
      plain += control == std::string_view::npos ? escaped : "\t\n\r\f"[control];
    } else {
      std::uint32_t code_point = TRY(take_code_unit(text));
      if ((code_point & 0xfc00) == 0xd800 && text.starts_with("\\u")) {
        text.remove_prefix(2);
        code_point = 0x10000 + ((code_point & 0x3ff) << 10) + (TRY(take_code_unit(text)) & 0x3ff);
      }
      append_utf8(plain, code_point);
    }
  }
  return plain;
}

Result<> add_entry(Properties& properties, std::string_view line) {
  if (line.contains('\0')) return failure("a NUL byte; is this a text file in UTF-8?");
  std::size_t key_end = 0;
  while (key_end < line.size() && !std::string_view{"=: \t\f"}.contains(line[key_end])) {
    key_end += line[key_end] == '\\' ? 2 : 1;
  }
  key_end = std::min(key_end, line.size());
  std::string_view value = skip_blanks(line.substr(key_end));
  if (value.starts_with('=') || value.starts_with(':')) value.remove_prefix(1);
  const std::string key = TRY(unescape(line.substr(0, key_end)));
  const std::string plain = TRY(unescape(value));
  if (!line.empty()) properties[key] = trim(plain);
  return {};
}

}  // namespace

Result<Properties> parse_properties(std::string_view text) {
  Properties properties;
  for (const LogicalLine& line : logical_lines(without_byte_order_mark(text))) {
    if (const auto added = add_entry(properties, line.text); !added) {
      return failure("line {}: {}", line.number, added.error().message);
    }
  }
  return properties;
}

}  // namespace paceline
