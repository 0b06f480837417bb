#include "shard/log_directory.h"

#include "base/marks.h"

namespace paceline {
namespace {

// Other programs may be filling the disk too.
constexpr Duration space_measurement_life = 100ms;

}  // namespace

LogDirectory::LogDirectory(Setup setup)
    : flushes(setup.clock), reads(setup.clock), setup_(std::move(setup)) {}

std::uint64_t LogDirectory::measure_spare(bool with_margin) {
  measured_at_ = setup_.clock.now();
  // If the system cannot say, the write itself will.
  const DiskSpace space = setup_.disk.space(path()).value_or(DiskSpace{0, INT64_MAX});
  const std::uint64_t reserve = std::min(setup_.reserve, space.capacity / 20);
  const std::uint64_t kept = with_margin ? reserve + (reserve / 4) : reserve;
  const std::uint64_t spare = space.available - std::min(space.available, kept);
  // Should another program take all that is spare, records eat at most a quarter of the reserve.
  const std::uint64_t unwatched = reserve == 0 ? spare : std::min(spare, reserve / 2);
  allowance_ = unwatched / (2 * setup_.shard_count);
  return spare;
}

Result<> LogDirectory::claim(std::size_t bytes) {
  if (!is_full_ &&
      (bytes > allowance_ || setup_.clock.now() - measured_at_ > space_measurement_life))
    is_full_ = measure_spare(false) < bytes;
  if (is_full_) {
    reached(Mark::write_refused_for_space);
    return std::unexpected(
        Error{fmt::format("the disk of {} is full", path()), std::errc::no_space_on_device});
  }
  allowance_ -= std::min<std::uint64_t>(allowance_, bytes);
  return {};
}

void LogDirectory::look_for_room() { is_full_ = measure_spare(true) == 0; }

}  // namespace paceline
