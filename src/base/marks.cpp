#include "base/marks.h"

#include <array>

#include "base/types.h"

namespace paceline {
namespace {

thread_local std::array<std::uint64_t, raw(Mark::count)> counts;

#define PACELINE_MARK_NAME(name) #name,
constexpr std::array<std::string_view, raw(Mark::count)> names{PACELINE_MARKS(PACELINE_MARK_NAME)};
#undef PACELINE_MARK_NAME

}  // namespace

void reached(Mark mark) { ++counts[raw(mark)]; }
std::uint64_t times_reached(Mark mark) { return counts[raw(mark)]; }
std::string_view name_of(Mark mark) { return names[raw(mark)]; }

}  // namespace paceline
