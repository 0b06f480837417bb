#include "storage/survey.h"

namespace paceline {

Result<> Survey::advance(Disk& disk, std::size_t bytes) {
  const SegmentSummary& summary = segment.summary;
  const std::uint32_t start = reached.position;
  if (start == 0) {
    needs_index = summary.indexed == 0 ? summary.size >= smallest_indexed_size
                                       : !index_is_sound(disk, segment.index_path, summary.indexed);
  }
  const auto file = disk.open(segment.log_path, OpenMode::existing);
  if (!file && is_missing(file.error())) {
    holes.push_back({reached, {summary.end, summary.size}, "its file is gone"});
    reached = holes.back().to;
    return {};
  }
  TRY(file);
  if (start == 0) (*file)->forget_cache(0, summary.size);
  BatchCursor cursor = segment.cursor(**file, reached, std::min(bytes, 1 * mib));
  while (!cursor.at_end() && reached.position - start < bytes) {
    auto passed = TRY(cursor.step());
    if (Hole* hole = std::get_if<Hole>(&passed)) {
      holes.push_back(std::move(*hole));
    } else if (needs_index &&
               (index.empty() || reached.position - index.back().position >= index_interval)) {
      index.push_back(reached);
    }
    reached = cursor.here();
  }
  (*file)->forget_cache(start, reached.position - start);
  return {};
}

}  // namespace paceline
