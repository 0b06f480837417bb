#include "sim/world/volume.h"

namespace paceline::sim {

bool Volume::covers(Reach reach, Access access) {
  return reach == Reach::everything || (reach == Reach::writes && access == Access::write) ||
         (reach == Reach::syncs && access == Access::sync);
}

void Volume::fail(Reach reach, FailedPages pages) {
  failing_ = reach;
  failed_pages_ = pages;
}

void Volume::stall(Reach reach) {
  stalled_ = reach;
  if (is_stalled()) return;
  for (Task& task : std::exchange(waiting_, {})) task();
}

void Volume::leave_room(std::optional<std::uint64_t> bytes, FreedSpace freed) {
  room_ = bytes;
  freed_space_ = freed;
}

void Volume::heal() {
  fail(Reach::nothing);
  stall(Reach::nothing);
  leave_room(std::nullopt);
}

std::uint64_t Volume::take_up_to(std::uint64_t bytes) {
  if (!room_) return bytes;
  const std::uint64_t taken = std::min(bytes, *room_);
  *room_ -= taken;
  return taken;
}

void Volume::give_back(std::uint64_t bytes) {
  if (room_ && freed_space_ == FreedSpace::kept) *room_ += bytes;
}

}  // namespace paceline::sim
