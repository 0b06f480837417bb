#include "storage/epoch_markers.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

constexpr std::string_view epoch_marker_infix = ".epoch-";

std::string path_of(const EpochStart& marker, const LogLocation& location) {
  return location.file(marker.start, fmt::format("{}{}", epoch_marker_infix, marker.epoch));
}

}  // namespace

void EpochMarkers::note_file(std::string_view name) {
  const std::size_t infix = name.find(epoch_marker_infix);
  if (infix == std::string_view::npos) return;
  const auto start = offset_in_name(name, name.substr(infix));
  const auto epoch = parse_integer(name.substr(infix + epoch_marker_infix.size()));
  if (start && epoch && std::in_range<std::int32_t>(*epoch))
    markers_.push_back({static_cast<LeaderEpoch>(*epoch), *start});
}

Result<bool> EpochMarkers::align_with(const EpochHistory& epochs, Disk& disk,
                                      const LogLocation& location) {
  const std::vector<EpochStart>& wanted = epochs.entries();
  // A history changes only at its ends.
  if (markers_.size() == wanted.size() && (wanted.empty() || (markers_.front() == wanted.front() &&
                                                              markers_.back() == wanted.back()))) {
    return false;
  }
  for (const EpochStart& marker : without(wanted, markers_)) {
    TRY(disk.open(path_of(marker, location), OpenMode::or_create));
    markers_.insert(std::ranges::upper_bound(markers_, marker.start, {}, &EpochStart::start),
                    marker);
  }
  for (const EpochStart& marker : without(markers_, wanted)) {
    TRY(disk.remove(path_of(marker, location)));
    std::erase(markers_, marker);
  }
  return true;
}

std::optional<EpochStart> EpochMarkers::last_before(Offset offset) const {
  const auto next = std::ranges::lower_bound(markers_, offset, {}, &EpochStart::start);
  if (next == markers_.begin()) return std::nullopt;
  return *std::prev(next);
}

EpochMarkers::Verdict EpochMarkers::judge(EpochStart batch,
                                          std::optional<LeaderEpoch> previous) const {
  if (batch.epoch < previous) return Verdict::wrong;
  const auto here = std::ranges::equal_range(markers_, batch.start, {}, &EpochStart::start);
  if (!here.empty()) return contains(here, batch) ? Verdict::right : Verdict::wrong;
  if (markers_.empty() || batch.epoch == previous) return Verdict::right;
  const bool starts_later = here.end() != markers_.end() && here.end()->epoch <= batch.epoch;
  return starts_later ? Verdict::wrong : Verdict::unmarked;
}

}  // namespace paceline
