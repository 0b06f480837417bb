#pragma once

#include <optional>
#include <vector>

#include "base/callback.h"
#include "io/disk.h"

namespace paceline::sim {

enum class Access : std::uint8_t { read, write, sync };

// The operations that a fault applies to. A change to a name counts as a write.
enum class Reach : std::uint8_t { nothing, writes, syncs, everything };

// What a failed sync does with the pages that it did not write.
enum class FailedPages : std::uint8_t { marked_clean, left_dirty };

// Who gets the space that is freed on a full volume.
enum class FreedSpace : std::uint8_t { kept, taken_by_others };

// One device of a host, and what is wrong with it.
class Volume {
 public:
  static constexpr std::uint64_t capacity = 1024 * mib;

  // With EIO.
  void fail(Reach reach, FailedPages pages = FailedPages::marked_clean);
  // Whoever touches it stands still until it is called with `Reach::nothing`.
  void stall(Reach reach);
  // Someone else takes all the space but this. Nothing means that there is plenty again.
  void leave_room(std::optional<std::uint64_t> bytes, FreedSpace freed = FreedSpace::kept);
  void heal();

  bool is_failing() const { return failing_ != Reach::nothing; }
  bool is_stalled() const { return stalled_ != Reach::nothing; }
  bool is_short_of_room() const { return room_.has_value(); }

  // What the faults have done so far.
  struct Tally {
    std::uint64_t failures = 0;
    std::uint64_t shortages = 0;
    std::uint64_t syncs_losing_pages = 0;
    std::uint64_t syncs = 0;  // Of files, and successful.
  };
  Tally tally;

  // For the disk and the loops.
  bool fails(Access access) const { return covers(failing_, access); }
  bool stalls(Access access) const { return covers(stalled_, access); }
  FailedPages failed_pages() const { return failed_pages_; }
  void after_stall(Task task) { waiting_.push_back(std::move(task)); }

  DiskSpace space() const { return {capacity, room_.value_or(capacity)}; }
  std::uint64_t take_up_to(std::uint64_t bytes);
  void give_back(std::uint64_t bytes);

 private:
  static bool covers(Reach reach, Access access);

  Reach failing_ = Reach::nothing;
  Reach stalled_ = Reach::nothing;
  FailedPages failed_pages_ = FailedPages::marked_clean;
  std::optional<std::uint64_t> room_;
  FreedSpace freed_space_ = FreedSpace::kept;
  std::vector<Task> waiting_;
};

}  // namespace paceline::sim
