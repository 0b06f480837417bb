#include "storage/segment_swap.h"

#include "base/text.h"

namespace paceline {
namespace {

constexpr std::string_view swap_infix = ".swap-";

}  // namespace

std::string SegmentSwap::draft_path(const LogLocation& location) {
  return fmt::format("{}/compacting{}{}", location.directory(), segment_suffix, temporary_suffix);
}

std::string SegmentSwap::draft_index_path(const LogLocation& location) {
  return fmt::format("{}/compacting{}{}", location.directory(), index_suffix, temporary_suffix);
}

std::string SegmentSwap::path(const LogLocation& location) const {
  return location.file(base, fmt::format("{}{}", swap_infix, end));
}

std::optional<SegmentSwap> SegmentSwap::from_name(std::string_view name) {
  const std::size_t infix = name.find(swap_infix);
  if (infix == std::string_view::npos) return std::nullopt;
  const auto base = offset_in_name(name, name.substr(infix));
  const auto end = parse_integer(name.substr(infix + swap_infix.size()));
  if (!base || end <= raw(*base)) return std::nullopt;
  return SegmentSwap{*base, Offset{*end}};
}

Result<> SegmentSwap::begin(Disk& disk, const LogLocation& location) const {
  return disk.rename(draft_path(location), path(location));
}

Result<> SegmentSwap::remove_replaced(Disk& disk, const LogLocation& location) const {
  for (const Offset old : replaced) {
    TRY(disk.remove(location.file(old, index_suffix)));
    if (old != base) TRY(disk.remove(location.file(old, segment_suffix)));
  }
  return {};
}

Result<> SegmentSwap::take_segment_name(Disk& disk, const LogLocation& location) const {
  return disk.rename(path(location), location.file(base, segment_suffix));
}

}  // namespace paceline
