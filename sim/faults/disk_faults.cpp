#include "sim/faults/disk_faults.h"

#include "base/text.h"
#include "sim/check/stored_voter.h"
#include "sim/run/choose.h"

namespace paceline::sim {
namespace {

constexpr std::array reach_names{"nothing", "writes", "syncs", "everything"};

// Nothing unless the directory holds a controller's file.
std::optional<std::size_t> snapshot_size_in(SimNode& node, const std::string& directory) {
  const Inode* file = node.host().disk().inspect(directory + "/quorum");
  if (file == nullptr) return std::nullopt;
  const auto ends = StoredVoter::read(file->contents.cached()).record_ends;
  return ends.empty() ? std::nullopt : std::optional{ends.front()};
}

}  // namespace

std::string DiskFaults::any_directory_of(const SimNode& node) {
  const std::vector<std::string> directories = node.plan().directories();
  return any_in(random_, directories);
}

// None at all, too little for a checkpoint, less than the reserve, or so little more that the
// node's own writes use it up.
std::uint64_t DiskFaults::draw_room() {
  const std::string& setting = context_.stage.plan.shared_settings.at("log.dir.reserved.bytes");
  const std::uint64_t reserve =
      std::min(static_cast<std::uint64_t>(parse_integer(setting).value()), Volume::capacity / 20);
  return one_of<std::uint64_t>(random_, {0, 0, random_.below(4 * kib), random_.below(reserve + 1),
                                         reserve + random_.below(8 * kib)});
}

void DiskFaults::fill(SimNode& node) {
  const std::string directory = any_directory_of(node);
  Volume& volume = node.volume(directory);
  if (volume.is_short_of_room()) return;
  std::uint64_t room = draw_room();
  bool keeps_filling = random_.one_in(2);
  // A controller runs out only in a new file, for which it could not allocate much ahead.
  if (const auto snapshot = snapshot_size_in(node, directory); snapshot && random_.one_in(3)) {
    room = *snapshot + random_.below(500);
    keeps_filling = true;
  }
  const std::string place = fmt::format("{} on {}", directory, node.host().name());
  context_.stage.timeline.note("fill {}, leaving {} bytes{}", place, room,
                               keeps_filling ? ", and take all that is freed" : "");
  volume.leave_room(room, keeps_filling ? FreedSpace::taken_by_others : FreedSpace::kept);
  const Duration outage = context_.draw_outage() + random_.duration({}, 3s);
  if (random_.one_in(4)) {
    context_.after(random_.duration({}, outage), [this, &node] { nodes_.restart(node); });
  }
  context_.after(outage, [this, &volume, place] {
    context_.stage.timeline.note("make room in {}", place);
    volume.leave_room(std::nullopt);
  });
}

void DiskFaults::fail(SimNode& node) {
  const std::string directory = any_directory_of(node);
  Volume& volume = node.volume(directory);
  if (volume.is_failing()) return;
  const Reach reach =
      one_of(random_, {Reach::writes, Reach::syncs, Reach::syncs, Reach::everything});
  const bool loses_pages = reach != Reach::writes && limit_.claim_cache(node);
  const std::string place = fmt::format("{} on {}", directory, node.host().name());
  context_.stage.timeline.note("{} fails {}{}", place, reach_names.at(raw(reach)),
                               loses_pages ? ", and drops the pages of a failed sync" : "");
  volume.fail(reach, loses_pages ? FailedPages::marked_clean : FailedPages::left_dirty);
  // A short one tempts the node to try again, and a long one makes it start with the disk failed.
  context_.after(context_.draw_outage(), [this, &node, &volume, place] {
    context_.stage.timeline.note("{} works again", place);
    volume.fail(Reach::nothing);
    context_.after(context_.draw_outage(), [this, &node] {
      if (node.has_met_disk_failure()) nodes_.restart(node);
    });
  });
}

void DiskFaults::stall(SimNode& node) {
  const std::string directory = any_directory_of(node);
  Volume& volume = node.volume(directory);
  if (volume.is_stalled()) return;
  const Reach reach = one_of(random_, {Reach::everything, Reach::everything, Reach::syncs});
  const std::string place = fmt::format("{} on {}", directory, node.host().name());
  context_.stage.timeline.note("{} stalls {}", place, reach_names.at(raw(reach)));
  volume.stall(reach);
  const Duration outage = context_.draw_outage();
  context_.after(outage + random_.duration({}, 1s), [this, &node, &volume, place] {
    context_.stage.timeline.note("{} moves again", place);
    volume.stall(Reach::nothing);
    // A disk that is going bad stalls again and again, and would make leadership bounce.
    if (random_.one_in(2))
      context_.after(any_scale(random_, 50ms, 3s), [this, &node] { stall(node); });
  });
}

void DiskFaults::wipe(SimNode& node) {
  std::vector<std::string> directories = node.plan().directories();
  if (random_.one_in(2)) directories = {any_directory_of(node)};
  nodes_.take_down(node, [this, &node, directories] { nodes_.wipe(node, directories); });
}

}  // namespace paceline::sim
