#include "storage/compaction_state.h"

#include "base/text.h"

namespace paceline {
namespace {

constexpr std::string_view compaction_infix = ".compacted_";

}  // namespace

std::optional<CompactionState> CompactionState::from_name(std::string_view name) {
  const std::size_t infix = name.find(compaction_infix);
  if (infix == std::string_view::npos) return std::nullopt;
  const auto clean_end = offset_in_name(name, name.substr(infix));
  std::vector<std::int64_t> numbers;
  for (const std::string& part : split_list(name.substr(infix + compaction_infix.size()), '_')) {
    const auto number = parse_integer(part);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  if (!clean_end || numbers.size() != 3) return std::nullopt;
  return CompactionState{*clean_end, Offset{numbers[0]}, Offset{numbers[1]}, Timestamp{numbers[2]}};
}

std::string CompactionState::path(const LogLocation& location) const {
  return location.file(clean_end, fmt::format("{}{}_{}_{}", compaction_infix, rewritten_end,
                                              purged_end, next_purge));
}

}  // namespace paceline
